"""Every command and every writer reports a write that failed, and leaves no part of a file."""

import functools
import os
import resource
import shutil
import signal
import subprocess
import unittest
from collections.abc import Callable

from support import EARLY_NOTIFY, HANG_SECONDS, ROOT, TOOL, Argument, Result, ToolTest

JOB = ROOT / "traces" / "samples" / "ddp-2"
TIMINGS = "collective,gpus,bytes,time_us\nall_reduce,2,1000,10\nall_reduce,2,1000000,100\n"
SWEEP = ("--sweep", "bandwidth=1x,2x")

Arguments = tuple[Argument, ...]

PRINTERS: list[Arguments] = [
    ("check", "finish-counter"),
    ("check", JOB),
    ("sim", "finish-counter", *SWEEP),
    ("replay", JOB),
    ("import", JOB),
    ("view", JOB, "-o", "job.json"),
    ("mutate", *EARLY_NOTIFY),
    ("calibrate", "timings.csv"),
    ("list", "finish-counter"),
    ("explain",),
    ("learn",),
    ("help",),
    ("--json", "record", "-o", "run", "true"),
]
# These need no protocol, so a limit on the size of files meets only their output.
CACHELESS_WRITERS: list[Arguments] = [
    *(("import", JOB, "-o", name) for name in ("a.jsonl", "a.jsonl.gz", "a.jsonl.zst")),
    *(("view", JOB, "-o", f"view.{kind}") for kind in ("html", "json", "dot", "svg")),
    *(("sim", JOB, *SWEEP, "-o", f"sweep.{kind}") for kind in ("csv", "json", "svg")),
    ("calibrate", "timings.csv", "-o", "platform.yaml"),
]
WRITERS: list[Arguments] = [
    *CACHELESS_WRITERS,
    ("check", *EARLY_NOTIFY, "-o", "check.jsonl"),
    *(("check", "finish-counter", f"--{kind}", f"check.{kind}") for kind in ("junit", "sarif")),
    ("sim", "finish-counter", "-o", "sim.jsonl.gz"),
    ("mutate", *EARLY_NOTIFY, "-o", "mutate.jsonl"),
    ("view", *EARLY_NOTIFY, "-o", "race.png"),
    ("learn", "grade", "put-signal", "class", "-o", "grades.csv"),
]


def limit_files() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


class FailedWrites(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("timings.csv", TIMINGS)
        self.write("class/ada.c", "")

    def run_after(self, prepare: Callable[[], object], *arguments: Argument) -> Result:
        done = subprocess.run(
            [TOOL, *arguments],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            preexec_fn=prepare,
            timeout=HANG_SECONDS,
            check=False,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def test_standard_output_fails(self) -> None:
        def close_pipe() -> None:
            reader, writer = os.pipe()
            os.close(reader)
            os.dup2(writer, 1)

        faults: dict[str, Callable[[], object]] = {
            "Broken pipe": close_pipe,
            "No space left": lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1),
            "Bad file descriptor": lambda: os.close(1),
        }
        for arguments in PRINTERS:
            for cause, prepare in faults.items():
                with self.subTest(arguments=arguments, cause=cause):
                    result = self.run_after(prepare, *arguments)
                    self.assertEqual(result.code, 2, result.stderr)
                    self.assertIn(f"cannot write to standard output: {cause}", result.stderr)

    def test_the_disk_is_full(self) -> None:
        def check(arguments: Arguments) -> None:
            (self.folder / arguments[-1]).symlink_to("/dev/full")
            self.refusal(*arguments, cause="No space left on device")

        self.for_each(WRITERS, check)

    def test_the_old_file_stays_when_the_new_one_is_cut(self) -> None:
        for arguments in CACHELESS_WRITERS:
            with self.subTest(arguments=arguments):
                path = self.write(str(arguments[-1]), "old")
                before = sorted(self.folder.iterdir())
                result = self.run_after(limit_files, *arguments)
                self.assertEqual(result.code, 2, result.stderr)
                self.assertIn("File too large", result.stdout + result.stderr)
                self.assertEqual((path.read_text(), sorted(self.folder.iterdir())), ("old", before))

    def test_no_part_of_a_new_file_stays(self) -> None:
        for arguments, name in (
            (("new", "new.c"), "new.c"),
            (("learn", "put-signal", "-o", "lesson"), "lesson/README.md"),
        ):
            result = self.run_after(limit_files, *arguments)
            self.assertEqual(result.code, 2, result.stderr)
            self.assertIn("File too large", result.stderr)
            self.assertFalse((self.folder / name).exists())

    def test_a_cache_without_room_is_not_blamed_on_the_protocol(self) -> None:
        protocol = self.starter()
        for compiler in filter(shutil.which, ("gcc", "clang")):
            self.environment["CROSSTALK_CC"] = compiler
            report = self.parse(self.run_after(limit_files, "--json", "check", protocol))
            self.assertEqual(report["verdict"], "unavailable", compiler)
            self.assertIn("File too large", report["error"]["cause"])

    def test_a_compiler_can_be_awaited_where_children_are_ignored(self) -> None:
        ignore = functools.partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN)
        self.assertEqual(self.run_after(ignore, "check", self.starter()).code, 0)

    def test_graphviz_can_be_awaited_where_children_are_ignored(self) -> None:
        ignore = functools.partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN)
        self.environment["GVBINDIR"] = str(self.folder)  # which has no plugins
        report = self.parse(self.run_after(ignore, "--json", "view", JOB, "-o", "job.svg"))
        self.assertIn("lacks a plugin", report["error"]["cause"])

    def test_a_recorded_command_keeps_its_own_signals(self) -> None:
        result = self.tool("record", "-o", "run", "grep", "SigIgn", "/proc/self/status")
        self.assertEqual(
            result.stdout, self.execute(["grep", "SigIgn", "/proc/self/status"]).stdout
        )


if __name__ == "__main__":
    unittest.main()
