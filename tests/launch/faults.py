#!/usr/bin/env python3
"""Each fault on this machine gives one line that names the cause, in time, and leaves nothing."""

import os
import shlex
import signal
import unittest
from typing import ClassVar

from harness import LAUNCHER, NO_LIBRARY, TCP, JobTest, stat_fields

START = 10  # seconds; well short of the start timeout


def parent(process):
    return int(stat_fields(process)[1])


class Faults(JobTest):
    defaults: ClassVar = {"CLSPAN_WORKERS": 2, **TCP}

    def waiting(self, *steps, **variables):
        job = self.start("describe", *steps, "await-fault", **variables).until("waiting")
        return job, int(job.value("worker 2")[2])

    def test_a_missing_launcher(self):
        job = self.start("ping", 1, CLSPAN_MPIEXEC="no-such-mpiexec")
        self.faults(job, 0, "cannot run the MPI launcher no-such-mpiexec: No such file", START)

    def test_a_launcher_that_refuses_its_options(self):
        job = self.start("ping", 1, CLSPAN_MPIEXEC=os.environ["MPIEXEC"] + " --no-such-option")
        self.faults(job, 0, "the launcher .* exited with status .*no-such-option", START)

    def test_a_launcher_that_hangs(self):
        launcher = self.script("deaf", "trap '' TERM; sleep 600")
        job = self.start("ping", 1, CLSPAN_MPIEXEC=launcher, CLSPAN_START_TIMEOUT=0.3)
        self.faults(job, 1, "did not answer within 0.3 s")

    def test_a_limit_on_file_size(self):
        job = self.start("ping", 1, options={"prefix": ["prlimit", "--fsize=1000000"]})
        self.faults(job, 0, "cannot make shared memory on this machine: File too large")

    def test_a_missing_worker(self):
        job = self.start("ping", 1, CLSPAN_WORKER_PATH="/no/worker")
        self.faults(job, 1, "cannot run /no/worker: No such file", START)

    def test_a_worker_that_cannot_load(self):
        worker = self.script("broken", NO_LIBRARY)
        job = self.start("ping", 1, CLSPAN_WORKER_PATH=worker)
        self.faults(job, "[12]", "did not start: .*libraries: libmpi.so", START)

    def test_a_worker_of_another_version(self):
        worker = self.script("old", f'shift; exec {shlex.quote(str(self.worker))} 0.0/0 "$@"')
        job = self.start("ping", 1, CLSPAN_WORKER_PATH=worker)
        self.faults(job, "[12]", "is version .*, but the library is version 0.0/0", START)

    def test_a_worker_that_gives_up(self):
        job, _ = self.waiting("fail", "no driver\nhere")
        self.faults(job, 2, r"worker 2 \(.+\) failed: no driver here$")

    def test_a_crash_comes_with_the_drivers_last_words(self):
        job, _ = self.waiting("crash", "assertion x failed")
        self.faults(job, 2, "signal 6 .*its last output: assertion x failed")

    def test_a_killed_worker_in_mid_transfer(self):
        for steps in (("upload", 10**6, 1 << 20), ("mix", 10**8)):
            job = self.start("describe", "hold", *steps, "await-fault").until("holding").resume()
            os.kill(int(job.value("worker 1")[2]), signal.SIGKILL)
            self.faults(job, 1, "killed by signal 9")

    def test_a_killed_keeper(self):
        job, worker = self.waiting()
        os.kill(parent(worker), signal.SIGKILL)
        self.faults(job, 2, "killed by signal 9")

    def test_other_killed_processes(self):
        for name, pattern in (
            ("clspan-gateway", "the gateway was killed by signal 9"),
            (LAUNCHER, "the launcher .* was killed by signal 9"),
            ("clspan-supervis", "the supervisor .*was killed"),
        ):
            with self.subTest(name):
                job, _ = self.waiting()
                os.kill(job.processes(name)[0], signal.SIGKILL)
                self.faults(job, 0, pattern)

    def test_a_frozen_worker(self):
        job, worker = self.waiting(CLSPAN_LINK_TIMEOUT=3)
        os.kill(worker, signal.SIGSTOP)
        self.faults(job, 2, "has been silent", within=3)

    def test_a_frozen_gateway(self):
        job, _ = self.waiting("sleep", 200, CLSPAN_LINK_TIMEOUT=3)
        os.kill(job.processes("clspan-gateway")[0], signal.SIGSTOP)
        self.faults(job, 0, "the gateway has been silent", within=3)


if __name__ == "__main__":
    unittest.main(verbosity=2)
