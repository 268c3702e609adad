#!/bin/sh
# shellcheck source=tests/bench/common.sh
. "${top_srcdir:?}/tests/bench/common.sh"

exits 1 "$top_srcdir/bench/pocl-remote" "$scratch"
printed 'PoCL-Remote is not installed'

[ -n "${POCL_REMOTE_PREFIX:-}" ] || skip "POCL_REMOTE_PREFIX does not name an installed PoCL-Remote"
needs_namespaces

exits 0 "$top_srcdir/bench/pocl-remote" "$POCL_REMOTE_PREFIX" --quick --rows launch,write
printed 'Worker +PoCL-Remote$'
has_row 'Launch, finish' FFFFF
has_row 'Write 64 MiB' RRRR
