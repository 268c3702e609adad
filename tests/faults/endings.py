#!/usr/bin/env python3
"""What must not end a job, and what a job leaves when its program ends or it cannot start."""

import os
import signal
import subprocess
import time
import unittest
from typing import ClassVar

from common import LINK_TIMEOUT, LONG, ON_HOSTS, ProgramTest, harness, hosts, report

LONGER = LINK_TIMEOUT + 0.5


class NotFaults(ProgramTest):
    defaults: ClassVar = {"CLSPAN_HOSTS": "node1", "CLSPAN_LINK_TIMEOUT": LINK_TIMEOUT}

    def test_a_long_kernel(self):
        self.succeeds(self.start("slow", "kernel", int(LONGER * 1000)))

    def test_a_long_build(self):
        self.succeeds(self.start("slow", "build", int(LONGER * 1000)))

    def test_a_busy_link(self):
        hosts("shape", "node1", "70mbit")  # Two rounds then take longer than the timeout.
        self.addCleanup(hosts, "shape", "node1", "100gbit")
        for activity in ("upload", "download", "peer") if LONG else ("download",):
            self.succeeds(self.start("work", activity, CLSPAN_LOCAL=int(activity == "peer")))

    def test_a_program_stopped_in_a_download(self):
        job = self.reach(self.start("work", "download"), "working")
        time.sleep(0.2)
        job.program.send_signal(signal.SIGSTOP)
        time.sleep(LONGER)
        job.program.send_signal(signal.SIGCONT)
        self.succeeds(job)


class Endings(ProgramTest):
    defaults: ClassVar = ON_HOSTS

    def test_nothing_is_left_of_an_endless_kernel(self):
        for way in ("return", "_exit", signal.SIGINT, signal.SIGKILL):
            with self.subTest(way):
                job = self.reach(self.start("endless", way), "running")
                if isinstance(way, str):
                    self.succeeds(job)
                    continue
                job.program.send_signal(way)
                self.assertEqual(job.program.wait(), -way)
                self.assert_clean(job)

    def test_starts_and_exits_over_tcp(self):
        times = []
        for _ in range(int(os.environ.get("FAULTS_CYCLES", 300 if LONG else 2))):
            start = time.monotonic()
            self.succeeds(self.start("work", "kernel", HANG=60, **harness.TCP))
            times.append(time.monotonic() - start)
            self.doCleanups()
        report(f"{len(times)} cycles, clean after {min(times):.2f} to {max(times):.2f} s")


class BadStarts(ProgramTest):
    def refuses(self, pattern, *options, **variables):
        settings = [f"{name}={value}" for name, value in variables.items()]
        command = ["env", *settings, self.tree / "bin/clspan", "devices", *options]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        self.assertRegex(result.stderr, rf"\Aclspan: .*{pattern}.*\n\Z")

    def test_one_node_has_no_driver(self):
        hosts("run", "node1", "cp", "-r", "/etc/OpenCL/vendors", "/tmp/vendors")
        hosts("run", "node2", "mkdir", "/tmp/vendors")
        for node in ("node1", "node2"):
            self.addCleanup(hosts, "run", node, "rm", "-r", "/tmp/vendors")
        options = ("--no-local", "-H", "node1,node2")
        self.refuses("node2.*driver.*/tmp/vendors", *options, CLSPAN_VENDORS="/tmp/vendors")

    def test_an_unknown_host(self):
        self.refuses(r"\(node9\) did not start: .*Could not resolve", "-H", "node1,node9")


if __name__ == "__main__":
    unittest.main(verbosity=2)
