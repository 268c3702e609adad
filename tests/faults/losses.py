#!/usr/bin/env python3
"""Loses processes and links under a working program, which checks its own results."""

import os
import random
import statistics
import time
import unittest
from typing import ClassVar

from common import LINK_TIMEOUT, LONG, ON_HOSTS, SEED, ProgramTest, harness, hosts, killer, report

ACTIVITIES = ("kernel", "upload", "download", "peer", "build")
WORKER = r"worker {number} \(node{number}\)"
KILLED = "was killed by signal 9"
HERE = r"on this machine \(head\), the"
# The process's name, whether it is on a node, and what the line must say.
VICTIMS = {
    "worker": ("clspan-worker", True, f"{WORKER} {KILLED}"),
    "gateway": ("clspan-gateway", False, f"{HERE} gateway {KILLED}"),
    "link": (None, True, f"{WORKER} has been silent"),
    "launcher": (harness.LAUNCHER, False, f"{HERE} launcher .* {KILLED}"),
    "supervisor": ("clspan-supervis", False, "the supervisor .*was killed"),
    "keeper": ("clspan-keeper", True, f"{WORKER} ({KILLED}|was lost by the launcher)"),
    "proxy": (
        harness.NODE_DAEMON,
        True,
        f"{WORKER} was lost" if harness.OPEN_MPI else "lost its proxy",
    ),
    "gateway's keeper": ("clspan-keeper", False, f"{HERE} (gateway {KILLED}|launcher .* exited)"),
}
TRIALS = int(os.environ.get("FAULTS_TRIALS", 200 if LONG else len(VICTIMS)))
FIRST = int(os.environ.get("FAULTS_FIRST", "0"))


def find(name, host):
    """The hosts are this script's own, and have one job at a time."""
    listed = map(str.split, hosts("ps", host))
    found = [int(process) for process, command in listed if command.startswith(name)]
    if name != "clspan-keeper":
        return found
    # The supervisor has a keeper too, without which the job simply goes on.
    return [each for each in found if "supervisor" not in os.readlink(f"/proc/{each}/exe")]


class Losses(ProgramTest):
    defaults: ClassVar = {**ON_HOSTS, "HANG": 90}

    def cutter(self, node):
        self.addCleanup(hosts, "mend", node)
        return lambda: hosts("cut", node)

    def trial(self, index, victim, activity, local):
        chance = random.Random(f"{SEED} {index}")
        name, on_node, pattern = VICTIMS[victim]
        number = chance.choice((1, 2))
        host = f"node{number}" if on_node else "head"
        variables = {} if name else {"CLSPAN_LINK_TIMEOUT": LINK_TIMEOUT}
        job = self.start(
            "loss", activity, CLSPAN_LOCAL=local, FAULTS_SEED=chance.getrandbits(32), **variables
        )
        self.reach(job, "working")
        fault = killer(chance.choice(find(name, host))) if name else self.cutter(host)
        time.sleep(chance.uniform(0, 0.5))
        line, told, taken = self.timed_loss(job, fault)
        self.assertRegex(line, "^clspan: .*" + pattern.format(number=number))
        # The old job goes although the program stays, even from a node that is cut off.
        self.assert_clean(job)
        hosts("mend", f"node{number}")
        self.recovers(job, [0, 1, 2] if local else [1, 2])
        self.succeeds(job, errors=1)
        # A build does not return before the compiler in the program's own process has finished.
        return told if activity == "build" and local else max(told, taken)

    def test_faults_at_random_moments(self):
        times = {victim: [] for victim in VICTIMS}
        for index in range(FIRST, FIRST + TRIALS):
            # The two counts share no factor, so every pairing comes up.
            victim = list(VICTIMS)[index % len(VICTIMS)]
            activity = ACTIVITIES[index % len(ACTIVITIES)]
            local = (index + index // (len(VICTIMS) * len(ACTIVITIES))) % 2
            with self.subTest(index=index, victim=victim, activity=activity, local=local):
                times[victim].append(taken := self.trial(index, victim, activity, local))
                self.assertLess(taken, LINK_TIMEOUT if victim == "link" else harness.KILL_DEADLINE)
            self.doCleanups()
        for victim, taken in times.items():
            if taken:
                middle, most = statistics.median(taken), max(taken)
                report(f"{victim}: {len(taken)} trials, median {middle:.3f} s, most {most:.3f} s")

    def test_a_drivers_crash(self):
        job = self.reach(self.start("loss", "crash", CLSPAN_LOCAL=1), "lost")
        (line,) = job.errors()
        self.assertRegex(line, r"^clspan: worker (.) \(node\1\) was killed by signal 11")
        self.recovers(job, [0, 1, 2])
        self.succeeds(job, errors=1)

    def test_a_node_that_stays_away_is_unavailable(self):
        limits = {"CLSPAN_LINK_TIMEOUT": LINK_TIMEOUT, "CLSPAN_START_TIMEOUT": 5}
        job = self.reach(self.start("loss", "peer", **limits), "working")
        self.timed_loss(job, self.cutter("node1"))
        self.recovers(job, [2])
        self.succeeds(job, errors=2)
        self.assertRegex(job.errors()[1], r"\(node1\) did not answer.*devices are unavailable")

    def test_the_only_node_comes_back(self):
        worker = self.folder / "clspan-worker"
        worker.symlink_to(self.tree / "libexec/clspan/clspan-worker")
        variables = {"CLSPAN_HOSTS": "node1", "CLSPAN_LOCAL": 1, "CLSPAN_WORKER_PATH": worker}
        job = self.reach(self.start("loss", "kernel", **variables), "working")
        away = worker.rename(self.folder / "away")
        self.timed_loss(job, killer(*find("clspan-worker", "node1")))
        self.recovers(job, [0])
        away.rename(worker)
        time.sleep(1)  # the manual's pause between attempts
        self.recovers(job, [0, 1])
        self.assertEqual(job.finish(), 0)

    @unittest.skipUnless(LONG, "takes the default link timeout")
    def test_a_cut_with_the_default_timeout(self):
        job = self.reach(self.start("loss", "endless"), "working")
        line, _, taken = self.timed_loss(job, self.cutter("node2"))
        report(f"a cut with the default timeout: {taken:.1f} s")
        self.assertIn("(node2) has been silent", line)
        self.assertLess(taken, 15)
        self.assertEqual(harness.settle(lambda: self.leftovers(job), 20 - taken), [])
        hosts("mend", "node2")
        self.recovers(job, [1, 2])
        self.succeeds(job, errors=1)


if __name__ == "__main__":
    unittest.main(verbosity=2)
