"""Runs the launch tests' program from a tree of its own, and watches the job from outside."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path
from typing import ClassVar

OPEN_MPI = os.environ["MPI_NAME"] == "openmpi"
BUILT = Path(os.environ["top_builddir"], "tests/launch")  # noqa: SIM112 (Automake's name)
STAGE = Path(os.environ["CLSPAN_STAGE"])
MIB = 1 << 20

LAUNCHER = "mpiexec"
NODE_DAEMON = "orted" if OPEN_MPI else "hydra_pmi_proxy"
TCP = (
    {"OMPI_MCA_btl": "tcp,self"} if OPEN_MPI else {"UCX_TLS": "tcp,self", "MPIR_CVAR_NOLOCAL": "1"}
)

NO_LIBRARY = "echo 'worker: error while loading shared libraries: libmpi.so' >&2; exit 127"

# The manual's deadlines, in seconds.
KILL_DEADLINE = 2
CLEANUP_DEADLINE = 5


def read(path):
    """The text of a file under /proc, or nothing if its process has gone."""
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def stat_fields(process):
    """The fields after the name, so that the state is the first."""
    return read(f"/proc/{process}/stat").rpartition(")")[2].split()


def settle(leftovers, deadline=CLEANUP_DEADLINE):
    """Waits for `leftovers` to return nothing, and returns its last answer."""
    end = time.monotonic() + deadline
    while (left := leftovers()) and time.monotonic() < end:
        time.sleep(0.05)
    return left


class Job:
    """One run of the program. Its processes are told from others by a mark in their environment."""

    def __init__(self, test, steps, variables, **options):
        self.mark = uuid.uuid4().hex
        self.temporary = test.folder / self.mark
        self.temporary.mkdir()
        self.temporary.chmod(0o777)
        self.segments = set()
        self.lines = []
        environment = {**os.environ, "TMPDIR": str(self.temporary), "JOB_MARK": self.mark}
        self.program = subprocess.Popen(
            [*options.pop("prefix", []), test.tree / "bin/program", *map(str, steps)],
            env={**environment, **{name: str(value) for name, value in variables.items()}},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            **options,
        )

    def until(self, wanted):
        for line in self.program.stdout:
            self.lines.append(line.rstrip("\n"))
            if self.lines[-1] == wanted:
                for process in self.processes():
                    maps = read(f"/proc/{process}/maps")
                    self.segments.update(re.findall(r"(/dev/shm/\S+)$", maps, re.MULTILINE))
                return self
        raise AssertionError(f"no '{wanted}' in {self.lines}")

    def resume(self):
        self.program.stdin.write("\n")
        self.program.stdin.flush()
        return self

    def finish(self):
        self.program.stdin.close()
        self.lines += self.program.stdout.read().splitlines()
        self.program.stdout.close()
        return self.program.wait()

    def value(self, word):
        """The rest of the first line that starts with `word`, split."""
        return next(line.split()[1:] for line in self.lines if line.startswith(word))

    def processes(self, name=""):
        """Those of the job whose names start so, oldest first."""
        return sorted(
            int(entry)
            for entry in os.listdir("/proc")
            if entry.isdigit()
            and int(entry) != self.program.pid
            and self.mark in read(f"/proc/{entry}/environ")
            and read(f"/proc/{entry}/comm").startswith(name)
        )

    def leftovers(self):
        return (
            [read(f"/proc/{process}/comm") for process in self.processes()]
            + list(self.temporary.iterdir())
            + [segment for segment in self.segments if os.path.exists(segment)]
        )

    def destroy(self):
        self.program.kill()
        if not self.program.stdout.closed:
            self.finish()
        settle(self.processes)
        for process in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)


class JobTest(unittest.TestCase):
    parent = None  # of the tree
    defaults: ClassVar = {}

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(dir=cls.parent))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.folder.chmod(0o755)
        # Every test thus shows that a tree can move, and that no shell reads its path.
        cls.tree = cls.folder / "a tree; $(false) 'of' \"ours\""
        programs = cls.tree / "libexec/clspan"
        programs.mkdir(parents=True)
        (cls.tree / "bin").mkdir()
        for name in ("clspan-supervisor", "clspan-gateway"):
            shutil.copy(STAGE / "libexec/clspan" / name, programs)
        cls.worker = shutil.copy(BUILT / "echo", programs / "clspan-worker")
        shutil.copy(BUILT / "program", cls.tree / "bin")

    def script(self, name, text):
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def start(self, *steps, options=None, **variables):
        job = Job(self, steps, {**self.defaults, **variables}, **(options or {}))
        self.addCleanup(job.destroy)
        return job

    def leftovers(self, job):
        return job.leftovers()

    def assert_clean(self, job):
        self.assertEqual(settle(lambda: self.leftovers(job)), [])

    def succeeds(self, job):
        self.assertEqual(job.finish(), 0, job.lines)
        self.assert_clean(job)
        return job

    def faults(self, job, rank, pattern, within=KILL_DEADLINE, clean=True):
        start = time.monotonic()
        self.assertEqual(job.finish(), 1, job.lines)
        self.assertRegex(job.lines[-1], f"^fault {rank}: .*{pattern}")
        self.assertLess(time.monotonic() - start, within, job.lines)
        if clean:
            self.assert_clean(job)
