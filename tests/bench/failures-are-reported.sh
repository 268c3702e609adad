#!/bin/sh
# shellcheck source=tests/bench/common.sh
. "${top_srcdir:?}/tests/bench/common.sh"

exits 2 clspan bench --rows launch,lunch
printed "no row 'lunch'; the rows are: .*launch"
for trials in 0 100 many; do
    exits 2 clspan bench --trials $trials
    printed '--trials takes a number'
done
for peer in program =program name=; do
    exits 2 clspan bench --peer $peer
    printed '--peer takes NAME=PROGRAM'
done

exits 1 clspan bench --quick --worker-path "$scratch/missing"
printed "$scratch/missing"
printed "column 'Worker' failed|no device to time"

# The other columns are worth having when one fails, but the status tells.
exits 1 clspan bench --quick --rows launch --peer "Peer=$scratch/missing"
printed "cannot run $scratch/missing"
printed '^Peer is left out: it failed'
has_row 'Launch, finish' FFFF

# A peer that crashes in its first trial loses only that one.
cat >"$scratch/peer" <<END
#!/bin/sh
mkdir "$scratch/crashed" 2>/dev/null || exec "\$@"
"\$@" </dev/null
read -r request
kill -KILL \$\$
END
chmod +x "$scratch/peer"
exits 0 clspan bench --quick --rows launch --trials 2 --peer "Peer=$scratch/peer"
printed '^Peer crashed in 1 of its trials'
has_row 'Launch, finish' FFFFF

# This launcher gives the ranks their drivers, and so the device exists on the worker alone.
mkdir "$scratch/no-drivers"
drivers=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}
exits 0 env OCL_ICD_VENDORS="$scratch/no-drivers" clspan bench --quick --rows launch \
    --mpiexec "env 'OCL_ICD_VENDORS=$drivers' $MPIEXEC"
printed '^Native is left out: it has no device of that name'
printed '^In process is left out: it has no device of that name'
has_row 'Launch, finish' FF
has_row 'Launch, finish' R
