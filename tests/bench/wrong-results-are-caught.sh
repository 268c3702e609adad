#!/bin/sh
# shellcheck source=tests/bench/common.sh
. "${top_srcdir:?}/tests/bench/common.sh"

faulty=${top_builddir:?}/tests/bench/.libs/faulty.so

for fault_and_row in launch:launch launch:stream launch:chain copy:temporary write:write read:read; do
    row=${fault_and_row#*:}
    echo "$row 1" >"$scratch/request"
    exits 1 env LD_PRELOAD="$faulty" FAULT="${fault_and_row%:*}" \
        "$CLSPAN_STAGE/libexec/clspan/clspan-measure" <"$scratch/request"
    printed "wrong result in the row '$row'"
done

for row in launch write read; do
    exits 1 clspan bench --quick --rows $row \
        --mpiexec "env 'LD_PRELOAD=$faulty' FAULT=$row $MPIEXEC"
    printed "wrong result in the row '$row'"
    printed '^MPI floor is left out: it failed'
done
