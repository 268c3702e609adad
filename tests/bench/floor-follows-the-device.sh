#!/bin/sh
# shellcheck source=tests/bench/common.sh
. "${top_srcdir:?}/tests/bench/common.sh"

with_hosts() {
    "$top_srcdir/tests/hosts/with-hosts" 2 "$@"
}

with_hosts true || exit

# With a device of the second node, that node gets two writes from the floor and two from clspan.
# shellcheck disable=SC2016
exits 0 with_hosts sh -ec '
    index=$(clspan devices -H "$HOSTS_LIST" --no-local | awk "/worker 2/ { print \$1; exit }")
    clspan bench --quick --rows write -H "$HOSTS_LIST" --devices "$index"
    for node in node1 node2; do
        hosts bytes $node | awk -v node=$node "{ print node, int((\$1 + \$2) / 2^26) }"
    done'
printed '^Worker: on node2$'
has_row 'Write 64 MiB' FFFF
printed '^node1 0$'
printed '^node2 4$'
