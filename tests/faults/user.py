#!/usr/bin/env python3
"""A user who is not root, and what others on the machine can reach of that user's job."""

import os
import re
import stat
import unittest
from pathlib import Path
from typing import ClassVar

from common import ProgramTest, harness, killer

NOBODY = 65534
# Where the hosts were made without root, every test runs as such a user, and there is no other.
CAN_SWITCH = int(harness.read("/proc/self/uid_map").split()[2]) > NOBODY


def sockets(process):
    links = (os.readlink(fd) for fd in Path(f"/proc/{process}/fd").iterdir())
    return {match[1] for link in links if (match := re.fullmatch(r"socket:\[(\d+)]", link))}


def listeners():
    """The address of each listening TCP socket, by inode, in the kernel's hexadecimal."""
    rows = (harness.read("/proc/net/tcp") + harness.read("/proc/net/tcp6")).splitlines()
    return {row[9]: row[1].split(":")[0] for row in map(str.split, rows) if row[3] == "0A"}


class User(ProgramTest):
    defaults: ClassVar = {"CLSPAN_WORKERS": 2, "CLSPAN_LOCAL": 1, "HOME": "/nonexistent"}
    options: ClassVar = {
        "cwd": "/",
        "umask": 0,
        **({"user": NOBODY, "group": NOBODY, "extra_groups": []} if CAN_SWITCH else {}),
    }

    def test_a_loss_and_a_new_start(self):
        job = self.reach(self.start("loss", "endless"), "working")
        line, _, taken = self.timed_loss(job, killer(job.processes("clspan-worker")[0]))
        self.assertRegex(line, r"worker . \(head\) was killed by signal 9")
        self.assertLess(taken, harness.KILL_DEADLINE)
        self.recovers(job, [0, 1, 2])
        self.succeeds(job, errors=1)

    def test_a_job_is_private_and_goes(self):
        job = self.reach(self.start("endless", "return"), "running")
        listening = listeners()
        # Ranks inherit the launcher's own.
        for inode in sockets(job.processes(harness.LAUNCHER)[0]):
            listening.pop(inode, None)
        self.assertEqual(sockets(job.program.pid), set())
        for process in job.processes("clspan-"):
            name = harness.read(f"/proc/{process}/comm").strip()
            addresses = {listening[inode] for inode in sockets(process) & listening.keys()}
            # Only ranks hold MPI, which may listen on loopback.
            allowed = {"0100007F"} if name in ("clspan-worker", "clspan-gateway") else set()
            self.assertLessEqual(addresses, allowed, name)

        paths = [*job.temporary.iterdir(), *Path("/dev/shm").iterdir()]
        self.assertTrue(paths)
        for path in paths:
            self.assertEqual(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), 0, path)
        for row in harness.read("/proc/sysvipc/shm").splitlines()[1:]:
            self.assertEqual(int(row.split()[2], 8) & stat.S_IRWXO, 0, row)
        self.succeeds(job)


if __name__ == "__main__":
    unittest.main(verbosity=2)
