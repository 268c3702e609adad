#!/usr/bin/env python3
"""Jobs across hosts that share nothing, and what goes wrong only there."""

import os
import shlex
import signal
import subprocess
import sys
import unittest
from pathlib import Path
from typing import ClassVar

if "HOSTS_LIST" not in os.environ:
    with_hosts = Path(__file__).resolve().parents[1] / "hosts/with-hosts"
    os.execv(with_hosts, [with_hosts, "2", sys.executable, *sys.argv])

from harness import MIB, NO_LIBRARY, NODE_DAEMON, OPEN_MPI, JobTest

NODES = ("node1", "node2")
START = 10  # seconds; well short of the start timeout


def hosts(*arguments):
    return subprocess.check_output(["hosts", *arguments], text=True).splitlines()


def kill_on(node, name):
    (process,) = (line.split()[0] for line in hosts("ps", node) if line.split()[1] == name)
    os.kill(int(process), signal.SIGKILL)


class Cluster(JobTest):
    parent = os.environ["HOSTS_SHARED"]
    defaults: ClassVar = {"CLSPAN_HOSTS": "node1,node2"}

    def setUp(self):
        self.files = {node: set(hosts("files", node)) for node in NODES}

    def leftovers(self, job):
        left = job.leftovers() + os.listdir("/dev/shm")
        for node in NODES:
            left += hosts("ps", node) + list(set(hosts("files", node)) - self.files[node])
        return left

    def cut(self, node):
        hosts("cut", node)
        self.addCleanup(hosts, "mend", node)

    def test_ranks_follow_the_list_and_get_the_users_variables(self):
        steps = ("describe", "getenv", "POCL_DEBUG", "getenv", "CLSPAN_VENDORS", "mix", 500)
        variables = {"POCL_DEBUG": "$(x); 'y'", "CLSPAN_VENDORS": "/some where"}
        before = int(hosts("bytes", "node1")[0].split()[0])
        job = self.succeeds(self.start(*steps, CLSPAN_HOSTS="node2,localhost,node1", **variables))
        self.assertEqual([line.split()[2] for line in job.lines[:3]], ["node2", "head", "node1"])
        self.assertEqual(job.lines[3:], [f"{name}={value}" for name, value in variables.items()])
        self.assertGreater(int(hosts("bytes", "node1")[0].split()[0]) - before, 10 * MIB)

    def test_all_goes_when_the_program_is_killed_with_a_worker_stuck(self):
        job = self.start("stall", 60000, "hold").until("holding")
        job.program.kill()
        self.assert_clean(job)

    def test_an_unknown_host(self):
        job = self.start("ping", 1, CLSPAN_HOSTS="node1,node12,node2")
        self.faults(job, 2, r"\(node12\) did not start: .*Could not resolve", START)

    def test_a_host_that_does_not_answer(self):
        self.cut("node2")
        job = self.start("ping", 1, CLSPAN_START_TIMEOUT=2)
        self.faults(job, 2, r"\(node2\) did not answer within 2 s", within=3)

    def test_a_worker_missing_on_one_node(self):
        hosts("run", "node1", "cp", self.worker, "/tmp/worker")
        self.files["node1"].add("/tmp/worker")
        job = self.start("ping", 1, CLSPAN_WORKER_PATH="/tmp/worker")
        self.faults(job, 2, r"\(node2\) did not start: .*/tmp/worker", START)

    def test_a_worker_that_cannot_load_on_one_node(self):
        text = f'if [ "$(uname -n)" = node2 ]; then {NO_LIBRARY}; fi\n'
        worker = self.script("broken", f'{text}exec {shlex.quote(str(self.worker))} "$@"')
        job = self.start("ping", 1, CLSPAN_WORKER_PATH=worker)
        self.faults(job, 2, r"\(node2\) did not start: .*libraries: libmpi.so", START)

    def test_a_killed_worker_in_mid_transfer(self):
        job = self.start("describe", "hold", "mix", 10**8).until("holding").resume()
        kill_on("node2", "clspan-worker")
        self.faults(job, 2, r"\(node2\) was killed by signal 9")

    def test_a_killed_node_daemon(self):
        job = self.start("describe", "await-fault").until("waiting")
        kill_on("node2", NODE_DAEMON)
        self.faults(job, *((2, r"\(node2\) was lost") if OPEN_MPI else (0, "lost its proxy")))

    def test_a_cut_link_is_reported_and_the_cut_off_node_cleans_itself(self):
        job = self.start("describe", "hold", "mix", 10**8, CLSPAN_LINK_TIMEOUT=3)
        job.until("holding").resume()
        self.cut("node2")
        self.faults(job, 2, r"\(node2\) has been silent", within=3)

    def test_a_cut_between_two_workers(self):
        job = self.start("mix", 100, "await-fault", CLSPAN_LINK_TIMEOUT=3).until("waiting")
        neighbour = ("run", "node1", "ip", "neighbour")
        hosts(*neighbour, "replace", "10.77.0.2", "lladdr", "02:00:00:00:00:01", "dev", "eth0")
        self.addCleanup(hosts, *neighbour, "delete", "10.77.0.2", "dev", "eth0")
        self.faults(job, "[12]", "has not answered worker [12]", within=3.5)

    def test_a_busy_slow_link_is_not_a_fault(self):
        hosts("shape", "node1", "30mbit")
        self.addCleanup(hosts, "shape", "node1", "100gbit")
        steps = ("upload", 8, MIB, "request", 8, MIB, "collect", 8, MIB)
        self.succeeds(self.start(*steps, CLSPAN_LINK_TIMEOUT=2))


if __name__ == "__main__":
    unittest.main(verbosity=2)
