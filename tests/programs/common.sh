# What the tests of whole programs share. A test file sources this, names each case with `check`
# and ends with `finish`. It runs in a scratch folder, on PoCL unless CLSPAN_VENDORS is set.
# shellcheck shell=bash
set -uo pipefail

: "${CLSPAN_STAGE:?run this through make check}" "${top_srcdir:?}" "${top_builddir:?}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
exec </dev/null

unset CLSPAN_HOSTS CLSPAN_HOSTFILE CLSPAN_WORKERS CLSPAN_LOCAL CLSPAN_DEVICES CLSPAN_STATS
unset POCL_DEVICES POCL_CACHE_DIR
if [[ -z ${CLSPAN_VENDORS:-} ]]; then
    mkdir vendors
    cp /etc/OpenCL/vendors/pocl.icd vendors || exit
    export CLSPAN_VENDORS=$work/vendors
fi
export LC_ALL=C.UTF-8

# ---- Cases, reported in the Test Anything Protocol ----

SKIPPED=77
cases=0

# check NAME COMMAND...: the case fails if any step of the command does.
check() {
    local name=$1 started=$SECONDS
    shift
    rm -f out err
    (
        set -eE
        trap 'echo "failed: $BASH_COMMAND (${BASH_SOURCE##*/}:$LINENO)" >&2' ERR
        "$@"
    ) >"$work/log" 2>&1
    local status=$?
    cases=$((cases + 1))
    case $status in
    0) echo "ok $cases - $name" ;;
    "$SKIPPED") echo "ok $cases - $name # SKIP $(tail -n 1 "$work/log")" ;;
    *)
        echo "not ok $cases - $name"
        tail -n 60 "$work/log" out err 2>/dev/null | cut -c 1-300 | sed 's/^/# /'
        ;;
    esac
    echo "# $((SECONDS - started)) s"
}

finish() {
    echo "1..$cases"
}

skip() {
    echo "$*"
    exit $SKIPPED
}

fail() {
    echo "$*" >&2
    return 1
}

long_mode() {
    [[ ${CLSPAN_TEST_LONG:-0} != 0 ]]
}

# outside PACKAGE COMMAND...: skips the whole file unless the command finds the program.
outside() {
    local reason=
    [[ -z ${SANITIZER:-} ]] || reason="$1 is not built with the sanitizer"
    "${@:2}" >/dev/null 2>&1 || reason="$1 is not installed"
    [[ -z $reason ]] && return
    echo "1..0 # SKIP $reason"
    exit
}

# ---- Running a program: its output goes to the files out and err ----

# with_cache NAME COMMAND...: whatever the program or the driver caches goes in the named folder.
with_cache() {
    local home=$work/$1
    shift
    mkdir -p "$home"
    HOME=$home XDG_CACHE_HOME=$home/.cache XDG_DATA_HOME=$home/.data \
        timeout --kill-after 5 "${time_limit:-300}" "$@" >out 2>err
}

natively() {
    OCL_ICD_VENDORS=$CLSPAN_VENDORS with_cache native-home "$@"
}

# on_workers COUNT COMMAND...
on_workers() {
    with_cache clspan-home clspan run -n "$1" --stats -- "${@:2}"
}

# on_hosts COUNT COMMAND...: the nodes see neither this folder nor the program's caches, unless
# share_driver_cache is set.
on_hosts() {
    local shares=(--share "$CLSPAN_VENDORS") status=0
    [[ -z ${share_driver_cache:-} ]] || shares+=(--share "$work/clspan-home")
    with_cache clspan-home "$top_srcdir/tests/hosts/with-hosts" "${shares[@]}" "$1" \
        clspan run -H "$(seq -s , -f 'node%g' "$1")" --no-local --stats -- "${@:2}" || status=$?
    ((status != SKIPPED)) || skip "$(tail -n 1 err)"
    return $status
}

# ---- Expectations ----

# expect_status STATUS COMMAND...
expect_status() {
    local status=0
    "${@:2}" || status=$?
    ((status == $1)) || fail "exit status $status, not $1, from: ${*:2}"
}

# expect_kernels NODE [PROCESSES]: that many processes ran kernels on the node, which is a pattern
# such as 'worker 1' or 'worker 2 \(node2\)'.
expect_kernels() {
    local found
    found=$(grep -cE "clspan: stats: $1( \(.*\))?: [1-9][0-9]* kernels?," err || true)
    ((found == ${2:-1})) || fail "$found processes, not ${2:-1}, ran kernels on $1"
}

# ---- The comparison that every outside program gets ----

# A test file redefines these: what must be the same in two outputs, what proves that a run did
# its work, and what the program itself must have cached for the next run to count as warm.
results() { cat; }
sound() { test -s out; }
cached() { :; }

record_native() {
    natively "$@"
    sound
    results <out >expected
    test -s expected
}

same_as_native() {
    sound
    results <out | diff expected -
}

through_worker() {
    on_workers 1 "$@"
    expect_kernels 'worker 1' "${processes:-1}"
    same_as_native
}

cold() {
    rm -rf clspan-home
    through_worker "$@"
}

warm() {
    cached
    through_worker "$@"
}

across_hosts() {
    on_hosts 1 "$@"
    expect_kernels 'worker 1 \(node1\)' "${processes:-1}"
    same_as_native
}

# compare NAME COMMAND...
compare() {
    local name=$1
    shift
    rm -f expected
    check "$name runs natively" record_native "$@"
    check "$name matches through a worker, with cold caches" cold "$@"
    check "$name matches through a worker, with warm caches" warm "$@"
    check "$name matches on another host" across_hosts "$@"
}
