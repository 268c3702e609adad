"""Runs the fault tests' OpenCL program under clspan, among namespace hosts.

CLSPAN_TEST_LONG=1 chooses the full counts, and FAULTS_SEED other random choices. FAULTS_CYCLES and
FAULTS_TRIALS set those two counts; with FAULTS_FIRST the trials start at that index.
"""

import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import ClassVar

sys.path.append(str(Path(__file__).resolve().parents[1] / "launch"))

import cluster  # This starts the script again, among the hosts.
import harness

hosts = cluster.hosts
LONG = os.environ.get("CLSPAN_TEST_LONG") == "1"
SEED = int(os.environ.get("FAULTS_SEED", "1"))
HANG = 3600 if LONG else 180  # seconds after which a program counts as hung
LINK_TIMEOUT = 2 if LONG else 3  # The short set runs beside other tests.
ON_HOSTS = {"CLSPAN_HOSTS": "node1,node2"}


def report(text):
    print(f"\n# {text}", flush=True)


class ProgramTest(harness.JobTest):
    defaults: ClassVar = {}
    options: ClassVar = {}
    setUp = cluster.Cluster.setUp
    leftovers = cluster.Cluster.leftovers

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(dir=os.environ["HOSTS_SHARED"]))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.folder.chmod(0o755)
        # A copy, since another user may have no way into the build folder.
        cls.tree = shutil.copytree(harness.STAGE, cls.folder / "tree", symlinks=True)
        shutil.copy(harness.BUILT.with_name("faults") / "program", cls.tree / "bin")
        cls.cache = Path(os.environ["HOSTS_SHARED"], "cache")
        cls.cache.mkdir(exist_ok=True)
        cls.cache.chmod(0o777)

    def start(self, *words, native=False, **variables):
        """The job's `errors` gives the lines of its stderr so far."""
        variables = {
            "POCL_CACHE_DIR": self.cache,
            "POCL_MAX_PTHREAD_COUNT": 2,  # One may be stuck in a kernel.
            "CLSPAN_LOCAL": 0,
            **self.defaults,
            **variables,
        }
        prefix = [] if native else [self.tree / "bin/clspan", "run", "--"]
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as log:
            options = {"prefix": prefix, "stderr": log, **self.options}
            job = super().start(*words, options=options, **variables)
        job.errors = lambda: harness.read(log.name).splitlines()
        job.log = Path(log.name)
        watchdog = threading.Timer(variables.get("HANG", HANG), job.program.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        return job

    def reach(self, job, word):
        try:
            return job.until(word)
        except AssertionError as error:
            self.fail(f"{error}; status {job.program.wait()}; stderr {job.errors()}")

    def succeeds(self, job, errors=0):
        self.assertEqual((job.finish(), len(job.errors())), (0, errors), (job.lines, job.errors()))
        self.assert_clean(job)
        return job

    def timed_loss(self, job, fault):
        """Causes the fault. Returns the one line about it, the seconds until that, and the
        seconds until the program had its errors."""
        self.assertEqual(job.errors(), [])
        start, start_date = time.monotonic(), time.time()
        fault()
        self.reach(job, "lost")
        self.assertEqual(len(job.errors()), 1, job.errors())
        taken = int(job.value("noticed")[0]) / 1e9 - start
        self.assertGreater(taken, 0, job.errors())
        return job.errors()[0], job.log.stat().st_mtime - start_date, taken

    def recovers(self, job, nodes):
        job.lines.clear()
        self.reach(job.resume(), "lost")
        available = [int(line.split()[1]) for line in job.lines if line.startswith("available")]
        self.assertEqual((available, job.value("recovered")), (nodes, [str(len(nodes))]))


def killer(process):
    return lambda: os.kill(process, signal.SIGKILL)
