#!/bin/sh
# shellcheck source=tests/bench/common.sh
. "${top_srcdir:?}/tests/bench/common.sh"

needs_namespaces

# Sets count to how many whole bulk transfers crossed a loopback interface that nothing else uses.
transfers() {
    # shellcheck disable=SC2016
    exits 0 unshare --map-root-user --net sh -ec \
        'ip link set lo up; clspan bench --quick --rows write,read "$@"; cat /proc/net/dev' sh "$@"
    count=$(awk '$1 == "lo:" { print int($2 / 2^26) }' "$output")
}

# The floor and the worker each write and read twice: once to warm up, once timed.
transfers --tcp
[ "$count" = 8 ] || fail "$count transfers used TCP, not 8"
transfers
[ "$count" = 0 ] || fail "$count transfers used TCP without --tcp"
