#!/usr/bin/env python3
"""A job stays out of its program's way, and goes when the program does."""

import os
import signal
import socket
import unittest
from pathlib import Path
from typing import ClassVar

from harness import STAGE, JobTest


class Lifetime(JobTest):
    defaults: ClassVar = {"CLSPAN_WORKERS": 2}

    def test_the_program_has_no_child_and_no_descriptor(self):
        self.succeeds(self.start("no-child", "close", "ping", 1, "no-child"))

    def test_the_job_holds_none_of_the_programs_descriptors(self):
        reader, writer = os.pipe()
        job = self.start("ping", 1, "hold", options={"pass_fds": [writer]}).until("holding")
        ours = {os.readlink(f"/proc/{job.program.pid}/fd/{fd}") for fd in (0, 1, writer)}
        for process in job.processes():
            held = {os.readlink(fd) for fd in Path(f"/proc/{process}/fd").iterdir()}
            self.assertFalse(held & ours)
            self.assertNotEqual(os.getsid(process), os.getsid(job.program.pid))
        self.succeeds(job.resume())
        os.close(reader)
        os.close(writer)

    def test_closed_standard_streams_and_an_ignored_sigchld_are_fine(self):
        def prepare():
            os.closerange(0, 3)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        self.succeeds(self.start("ping", 1, options={"preexec_fn": prepare}))

    def test_the_program_may_be_a_rank_of_another_job(self):
        options = {"prefix": [os.environ["MPIEXEC"], "-n", "2"]}
        variables = {
            "OMPI_ALLOW_RUN_AS_ROOT": 1,
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
            "OMPI_MCA_rmaps_base_oversubscribe": 1,
        }
        job = self.succeeds(self.start("describe", options=options, **variables))
        self.assertEqual(len({line.split()[3] for line in job.lines}), 4, job.lines)

    def test_the_working_directory_may_be_gone(self):
        folder = self.folder / "gone"
        folder.mkdir()
        options = {"cwd": folder, "preexec_fn": folder.rmdir}
        self.succeeds(self.start("ping", 1, options=options))

    def test_a_childs_exit_leaves_the_job_and_its_life_does_not_keep_it(self):
        job = self.start("fork", 0, "sleep", 200, "ping", 1, "fork", 60000)
        self.assertEqual(job.finish(), 0)
        os.kill(child := int(job.lines[-1].split()[1]), 0)
        self.addCleanup(os.kill, child, signal.SIGKILL)
        everything = job.processes
        job.processes = lambda: [process for process in everything() if process != child]
        self.assert_clean(job)

    def test_all_goes_when_the_program_is_killed_with_a_worker_stuck(self):
        job = self.start("stall", 60000, "hold").until("holding")
        job.program.kill()
        self.assert_clean(job)

    def test_all_goes_when_the_program_ends_during_the_start(self):
        for milliseconds in (0, 10, 30, 60, 100):
            self.succeeds(self.start("sleep", milliseconds))

    def test_all_goes_at_exec(self):
        self.assert_clean(self.start("ping", 1, "exec").until("holding"))

    def test_a_program_can_end_one_job_and_start_another(self):
        job = self.start("ping", 1, "end", "hold", "start", "ping", 1).until("holding")
        self.assert_clean(job)
        self.succeeds(job.resume())

    def test_a_worker_has_every_core_and_a_private_folder_that_goes(self):
        job = self.start("describe", "hold", CLSPAN_WORKERS=4).until("holding")
        _, host, _, cores, _, folder = job.value("worker 4")
        self.assertEqual((host, int(cores)), (socket.gethostname(), len(os.sched_getaffinity(0))))
        self.assertEqual((os.stat(folder).st_mode & 0o777, os.listdir(folder)), (0o700, []))
        Path(folder, "include").mkdir()
        Path(folder, "include/link").symlink_to(self.tree)
        self.succeeds(job.resume())
        self.assertFalse(os.path.exists(folder))
        self.assertTrue(os.path.exists(self.worker))

    @unittest.skipUnless(os.geteuid() == 0, "every test is running as another user")
    def test_a_user_who_is_not_root(self):
        options = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": "/"}
        self.succeeds(self.start("mix", 100, options=options, HOME="/nonexistent"))

    def test_the_environment_is_scrubbed_and_the_rest_passed_on(self):
        ours = self.folder / "loader"
        ours.mkdir()
        (ours / "libclspan.so.0").touch()
        (ours / "libOpenCL.so.1").symlink_to("libclspan.so.0")
        removed = {
            "LD_PRELOAD": "libm.so.6",
            "OCL_ICD_VENDORS": STAGE / "share/clspan/vendors",
            "CLSPAN_WORKERS": 1,
            "PMI_PORT": "localhost:1",
            "HYDI_SOMETHING": 1,
            "PMIX_SOMETHING": 1,
            "OMPI_COMM_SOMETHING": 1,
        }
        kept = {"CLSPAN_VENDORS": "/some where", "POCL_DEBUG": "$x 'y'", "UCX_MEM_EVENTS": "y"}
        enclosing = {"PMI_RANK": 5, "PMI_FD": 9, "OMPI_COMM_WORLD_SIZE": 8, "OMPI_MCA_ess": "pmi"}
        names = [*removed, *kept, "LD_LIBRARY_PATH"]
        steps = [word for name in names for word in ("getenv", name)]
        job = self.start(*steps, **removed, **kept, **enclosing, LD_LIBRARY_PATH=f"{ours}:/theirs")
        self.assertEqual(
            self.succeeds(job).lines,
            [f"{name} is unset" for name in removed]
            + [f"{name}={value}" for name, value in kept.items()]
            + ["LD_LIBRARY_PATH=/theirs"],
        )

    def test_no_process_of_the_job_loads_a_driver(self):
        job = self.start("ping", 1, "hold", LD_DEBUG="files", LD_DEBUG_OUTPUT=self.folder / "ld")
        self.succeeds(job.until("holding").resume())
        loaded = "".join(log.read_text() for log in self.folder.glob("ld.*"))
        self.assertIn("libmpi", loaded)
        self.assertNotIn("libOpenCL", loaded)


if __name__ == "__main__":
    unittest.main(verbosity=2)
