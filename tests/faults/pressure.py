#!/usr/bin/env python3
"""Memory and descriptors under floods, shortage and long runs."""

import os
import re
import resource
import unittest
from typing import ClassVar

from common import LONG, ON_HOSTS, ProgramTest, harness, report

PHASES = 5  # as in soak.c
OUT_OF_MEMORY = {-4, -5, -6, -12}  # the last is CL_MAP_FAILURE

# A sanitizer keeps freed memory, and cannot live with a limit on addresses.
measures_memory = unittest.skipIf(os.environ.get("SANITIZER"), "built with a sanitizer")


def mebibytes(process, field):
    status = harness.read(f"/proc/{process}/status")
    return int(re.search(rf"^{field}:\s*(\d+)", status, re.MULTILINE)[1]) / 1024


def members(job):
    found = {"program": job.program.pid}
    for name in ("gateway", "worker"):
        for index, process in enumerate(job.processes(f"clspan-{name}")):
            found[f"{name} {index + 1}"] = process
    return found


class Pressure(ProgramTest):
    defaults: ClassVar = {"CLSPAN_HOSTS": "node1"}

    @measures_memory
    def test_a_flood_is_held_back(self):
        kinds = ("launches", "writes", "blocking-writes", "temporaries", "temporaries-elsewhere")
        for kind in kinds:
            with self.subTest(kind):
                # Released buffers may take a quarter of the device's memory, here 1 GiB.
                job = self.reach(self.start("flood", kind, POCL_MEMORY_LIMIT=1), "ready")
                processes = members(job)
                before = {name: mebibytes(pid, "VmRSS") for name, pid in processes.items()}
                self.reach(job.resume(), "stalled")
                growth = {
                    name: round(mebibytes(pid, "VmRSS") - before[name])
                    for name, pid in processes.items()
                }
                report(f"{kind}: {job.value('steps')[0]} steps, MiB gained: {growth}")
                self.succeeds(job.resume())
                for name, gained in growth.items():
                    self.assertLess(gained, 300 if name == "worker 1" else 32, name)

    def test_commands_behind_a_user_event_do_not_deadlock(self):
        self.succeeds(self.start("held", 10**6 if LONG else 40000, CLSPAN_LOCAL=1, **ON_HOSTS))

    @measures_memory
    def test_running_out_of_memory_is_an_error(self):
        for hog, victim in (("device", "worker 1"), ("maps", "program"), ("commands", "program")):
            with self.subTest(hog):
                job = self.reach(self.start("exhaust", hog), "ready")
                process = members(job)[victim]
                room = int(mebibytes(process, "VmSize") + (100 if hog != "commands" else 16))
                limits = resource.prlimit(process, resource.RLIMIT_AS)
                resource.prlimit(process, resource.RLIMIT_AS, (room * harness.MIB, limits[1]))
                self.reach(job.resume(), "refused")
                report(f"{hog}: error {job.value('status')[0]}, stderr {job.errors()}")
                self.assertIn(int(job.value("status")[0]), OUT_OF_MEMORY)
                resource.prlimit(job.program.pid, resource.RLIMIT_AS, limits)
                # A driver may take its worker with it, which is then reported.
                self.succeeds(job.resume(), errors=min(len(job.errors()), hog == "device"))


class Soak(ProgramTest):
    defaults: ClassVar = {"CLSPAN_LOCAL": 1, **ON_HOSTS}

    def growth(self, *words, **variables):
        """Each process's gain in MiB from the second phase to the last. Descriptors must stay."""
        # Otherwise glibc keeps more and more of what large blocks give back, up to a limit.
        job = self.start(*words, MALLOC_MMAP_THRESHOLD_=128 << 10, **variables)
        memory, descriptors = {}, {}
        for _ in range(PHASES):
            for name, process in members(self.reach(job, "measure")).items():
                memory.setdefault(name, []).append(round(mebibytes(process, "RssAnon"), 1))
                descriptors.setdefault(name, []).append(len(os.listdir(f"/proc/{process}/fd")))
            job.resume()
        self.succeeds(job)
        for name, counts in descriptors.items():
            report(f"{words} {variables}, {name}: MiB {memory[name]}, descriptors {counts}")
            self.assertLessEqual(counts[-1], counts[1], name)
        return {name: sizes[-1] - sizes[1] for name, sizes in memory.items()}

    @measures_memory
    def test_commands_from_eight_threads(self):
        for name, gained in self.growth("soak", 10**7 if LONG else 10**5).items():
            self.assertLess(gained, 2, name)

    @measures_memory
    def test_contexts_come_and_go(self):
        rounds = 1000 if LONG else 20
        drivers_own = max(self.growth("churn", rounds, native=True)["program"], 0)
        for name, gained in self.growth("churn", rounds).items():
            self.assertLess(gained, 1.1 * drivers_own + 8, name)

    @unittest.skipUnless(LONG, "needs 13 GiB of memory")
    def test_transfers_past_4_gib(self):
        self.succeeds(self.start("huge", CLSPAN_LOCAL=0))


if __name__ == "__main__":
    unittest.main(verbosity=2)
