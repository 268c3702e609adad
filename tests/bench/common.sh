# Shared by the tests of clspan bench. None of them asserts a speed.
# shellcheck shell=sh
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
output=$scratch/output

fail() {
    cat "$output"
    echo "FAIL: $*"
    exit 1
}

skip() {
    echo "SKIP: $*"
    exit 77
}

# exits STATUS COMMAND...: runs the command and keeps what it prints.
exits() {
    expected=$1 status=0
    shift
    "$@" >"$output" 2>&1 || status=$?
    [ $status = "$expected" ] || fail "'$*' exited with $status, not $expected"
}

printed() {
    grep -Eq -e "$1" "$output" || fail "no line matches '$1'"
}

# has_row TITLE CELLS: in CELLS, F stands for a figure, R for a ratio and - for an empty cell.
has_row() {
    number='[0-9.]*[1-9][0-9.]*'
    printed "^$1 \\([^)]*\\)$(echo "$2" | sed "s/[-FR]/ +&/g; s/F/$number ~[0-9]+%/g; s/R/$number/g")\$"
}

needs_namespaces() {
    unshare --map-root-user --net ip link set lo up || skip "cannot make a network namespace"
}
