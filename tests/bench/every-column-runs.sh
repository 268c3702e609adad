#!/bin/sh
# shellcheck source=tests/bench/common.sh
. "${top_srcdir:?}/tests/bench/common.sh"

exits 0 clspan bench --quick --stats
printed '^Device: .'
printed '^Median ~deviation +Native +In process +MPI floor +Worker$'
has_row 'Bare round trip' --F-
for title in 'Launch, finish' 'Write 64 MiB' 'Read 64 MiB'; do
    has_row "$title" FFFF
    has_row "$title" RRR
done
for title in 'Streamed launch' 'Write, launch, read' 'Temporary buffer'; do
    has_row "$title" FF-F
    has_row "$title" RR-
done

# The library ran in two columns and no more, and the worker's saw the streams and bulk transfers.
[ "$(grep -c '^clspan: stats:' "$output")" = 2 ] || fail "not just two columns used clspan"
printed '^clspan: stats: in process .*: [0-9]{4,} kernels'
printed '^clspan: stats: worker 1 .*: [0-9]{4,} kernels.* [0-9]{9,} bytes sent, [0-9]{9,} bytes received'

# Started from under clspan, the native column is still native.
exits 0 clspan run -- clspan bench --quick -n 2 --rows 'launch, stream' --trials 2
has_row 'Launch, finish' FFFF
has_row 'Streamed launch' FF-F
! grep -q 'MiB' "$output" || fail "a row ran that was not chosen"
