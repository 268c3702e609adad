#!/usr/bin/env python3
"""Frames arrive whole and in order, and nothing piles up on the way."""

import os
import re
import signal
import time
import unittest
from typing import ClassVar

from harness import LAUNCHER, MIB, TCP, JobTest, read, stat_fields


def sockets(process):
    """The rows of /proc/net/tcp for the sockets that a process holds."""
    folder = f"/proc/{process}/fd"
    held = {os.readlink(f"{folder}/{fd}") for fd in os.listdir(folder)}
    rows = [line.split() for line in read("/proc/net/tcp").splitlines()[1:]]
    return [row for row in rows if f"socket:[{row[9]}]" in held]


def loopback_bytes():
    return int(re.search(r"lo: *(\d+)", read("/proc/net/dev"))[1])


def private_memory(job, name):
    status = read(f"/proc/{job.processes(name)[0]}/status")
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) * 1024


class Frames(JobTest):
    defaults: ClassVar = {"CLSPAN_WORKERS": 1}

    def test_every_size_tag_and_route_keeps_content_and_order(self):
        for transport in ({}, TCP):
            job = self.succeeds(self.start("mix", 2000, "describe", CLSPAN_WORKERS=3, **transport))
            self.assertGreater(int(job.value("worker 1")[4]), 0, "the allocator was never used")

    def test_the_bell_wakes_a_sleeping_program(self):
        self.succeeds(self.start("ping-asleep", 200, "sleep", 100, "ping-asleep", 1))

    def test_the_users_variables_force_tcp_and_it_stays_on_loopback(self):
        before = loopback_bytes()
        job = self.start("upload", 64, MIB, "hold", **TCP).until("holding")
        self.assertGreater(loopback_bytes() - before, 64 * MIB)
        peers = {row[2].split(":")[0] for row in sockets(job.processes("clspan-worker")[0])}
        self.assertEqual(peers - {"00000000"}, {"0100007F"})
        self.succeeds(job.resume())

    def test_local_workers_do_not_listen(self):
        job = self.start("ping", 1, "hold").until("holding")
        # Hydra lets its ranks inherit its own port.
        launchers = {row[9] for row in sockets(job.processes(LAUNCHER)[0])}
        for process in job.processes("clspan-"):
            self.assertLessEqual({row[9] for row in sockets(process) if row[3] == "0A"}, launchers)
        self.succeeds(job.resume())

    def test_a_flood_ends_in_a_full_ring(self):
        for size, transport in ((16, {}), (64, TCP), (MIB, TCP)):
            job = self.start("stall", 60000, "hold", "fill", size, "hold", **transport)
            names = ("clspan-gateway", "clspan-worker")
            job.until("holding")
            before = sum(private_memory(job, name) for name in names)
            job.resume().until("holding")
            self.assertLess(int(job.value("filled")[0]), 24 * MIB)
            self.assertLess(sum(private_memory(job, name) for name in names) - before, 48 * MIB)
            self.succeeds(job.resume())

    def test_a_full_up_ring_stops_nothing_else(self):
        for count, size in ((40, MIB), (10000, 2048)):
            steps = ("request", count, size, "sleep", 400, "drop", 40, MIB, "collect", count, size)
            self.succeeds(self.start(*steps, **TCP))

    def test_a_stuck_driver_and_a_stopped_program_are_not_faults(self):
        steps = ("request", 40, MIB, "hold", "collect", 40, MIB, "stall", 2000, "upload", 40, MIB)
        job = self.start("ping", 1, *steps, CLSPAN_LINK_TIMEOUT=1.5, **TCP).until("holding")
        job.program.send_signal(signal.SIGSTOP)
        time.sleep(2)
        job.program.send_signal(signal.SIGCONT)
        self.succeeds(job.resume())

    def test_a_job_that_waits_for_its_program_does_not_spin(self):
        def ticks():
            return {p: sum(map(int, stat_fields(p)[11:13])) for p in job.processes()}

        job = self.start("ping", 1, "request", 40, MIB, "sleep", 500, "hold").until("holding")
        before = ticks()
        time.sleep(1)
        for process, after in ticks().items():
            self.assertLess(after - before[process], os.sysconf("SC_CLK_TCK") / 10)
        self.succeeds(job.resume())


if __name__ == "__main__":
    unittest.main(verbosity=2)
