"""Searches that are spread over cores or MPI ranks, interrupted, and carried on."""

import os
import pty
import shutil
import signal
import subprocess
import time
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from support import (
    HANG_SECONDS,
    MPIRUN,
    TOOL,
    Argument,
    Json,
    Result,
    ToolTest,
    kinds,
    rank_for_each,
)

ARRIVALS = Path(__file__).parent / "protocols" / "arrivals.c"
ENDLESS: tuple[Argument, ...] = ("check", ARRIVALS, "-p", "ranks=60")
VERDICTS = {
    "safe": [],
    "assertion": ["assertion"],
    "deadlock": ["deadlock"],
    "race": ["overwrite"],
    "output": ["nondeterminism"],
}
HAS_MPI = bool(shutil.which("mpirun")) and (TOOL.parent / "crosstalk-mpi.so").exists()

Found = TypeVar("Found")


def arrivals(variant: str, *more: Argument) -> tuple[Argument, ...]:
    return ("check", ARRIVALS, "-p", f"variant={variant}", *more)


def findings(report: Json) -> Json:
    keys = ("verdict", "hazards", "assumptions", "outcomes", "outcomes_complete")
    return {key: report.get(key) for key in keys}


def wait_for(look: Callable[[], Found]) -> Found:
    deadline = time.monotonic() + HANG_SECONDS
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def stat_of(pid: int | str) -> list[str]:
    """The fields that follow the name; none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def searching_children(parent: int) -> list[int]:
    """Those that run the tool and catch SIGVTALRM, which means that they have a machine."""
    pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return sorted(pid for pid in pids if stat_of(pid)[1:2] == [str(parent)] and has_machine(pid))


def catches(pid: int, number: signal.Signals) -> bool:
    fields = stat_of(pid)
    return bool(fields and int(fields[31]) >> (number - 1) & 1)


def has_machine(pid: int) -> bool:
    return catches(pid, signal.SIGVTALRM)


class SearchTest(ToolTest):
    def start(self, *command: Argument, stderr: int = subprocess.PIPE) -> "subprocess.Popen[str]":
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env={**self.environment, "TERM": "xterm"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        self.addCleanup(process.terminate)
        return process

    def finish(self, process: "subprocess.Popen[str]") -> Result:
        stdout, stderr = process.communicate(timeout=HANG_SECONDS)
        return Result(process.returncode, stdout, stderr or "")


@unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "there is only one core")
class CoresTest(SearchTest):
    def same_at_any_j(self, *arguments: Argument) -> Json:
        alone = self.report(*arguments)
        for jobs in ("2", "7"):
            self.assertEqual(findings(self.report(*arguments, "-j", jobs)), findings(alone))
        return alone

    def test_findings_do_not_depend_on_j(self) -> None:
        for variant, expected in VERDICTS.items():
            with self.subTest(variant):
                self.assertEqual(kinds(self.same_at_any_j(*arrivals(variant))), expected)

    def test_samples_do_not_depend_on_j(self) -> None:
        samples = ("-p", "ranks=7", "--seed", "3", "--sample")
        self.assertEqual(
            kinds(self.same_at_any_j(*arrivals("assertion", *samples, "100000"))), ["assertion"]
        )
        clean = self.expect("no-hazard-seen", *arrivals("safe", *samples, "3001", "-j", "2"))
        self.assertEqual(clean["executions"], 3001)

    def test_outcomes_do_not_depend_on_j(self) -> None:
        report = self.same_at_any_j(*arrivals("ranking", "--outcomes"))
        values = [outcome["outputs"][0]["value"] for outcome in report["outcomes"]]
        self.assertEqual(values, [0, 1, 2, 3, 4, 5, 6, 7, 9])  # the fixed points of a permutation
        self.assertTrue(report["outcomes_complete"])

    def test_a_dead_worker_leaves_the_search_inconclusive(self) -> None:
        leader = self.start(TOOL, *ENDLESS, "-j", "2", "--json")

        def kill_helpers() -> bool:
            for helper in searching_children(leader.pid):
                subprocess.run(["kill", "-KILL", str(helper)], capture_output=True, check=False)
            return leader.poll() is not None

        wait_for(kill_helpers)
        report = self.parse(self.finish(leader))
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertIn("the death of a worker", report["summary"])

    def test_helpers_end_with_their_leader(self) -> None:
        leader = self.start(TOOL, *ENDLESS, "-j", "2")
        (helper,) = wait_for(lambda: searching_children(leader.pid))
        leader.kill()
        self.finish(leader)
        self.assertTrue(wait_for(lambda: stat_of(helper)[:1] in ([], ["Z"])))


class InterruptTest(SearchTest):
    def test_a_terminal_shows_progress_and_ctrl_c_reports_it(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.start(TOOL, *ENDLESS, "--json", "--checkpoint", "kept", stderr=terminal)
        os.close(terminal)
        self.assertRegex(os.read(screen, 1000).decode(), r"s: [\d,]+ states, \d+ executions")
        process.send_signal(signal.SIGINT)
        report = self.parse(self.finish(process))
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertIn("an interrupt ended the search", report["summary"])
        self.assertEqual(report["checkpoint"], "kept")
        self.assertTrue((self.folder / "kept").exists())

    def test_a_time_limit_is_inconclusive_and_a_pipe_gets_no_progress(self) -> None:
        result = self.tool(*ENDLESS, "--json", "--time-limit", "1.3", "--outcomes", "-j", "2")
        report = self.parse(result)
        self.assertEqual((report["verdict"], report["outcomes_complete"]), ("inconclusive", False))
        self.assertEqual(result.stderr, "")


class CheckpointTest(SearchTest):
    def in_stages(self, *arguments: Argument) -> Json:
        for stage in range(100):
            report = self.report(*arguments, "--max-executions", "40", "--checkpoint", "kept")
            if "checkpoint" not in report:
                self.assertGreater(stage, 1)
                self.assertFalse((self.folder / "kept").exists())
                return report
        self.fail("the search does not get on")

    def test_a_search_in_stages_finds_the_same(self) -> None:
        for variant in VERDICTS:
            with self.subTest(variant):
                whole = self.report(*arrivals(variant, "-p", "ranks=7"))
                staged = self.in_stages(*arrivals(variant, "-p", "ranks=7"))
                self.assertEqual(findings(staged), findings(whole))
                if variant == "safe":
                    self.assertEqual(staged["states"], whole["states"])

    def test_outcomes_and_samples_carry_on(self) -> None:
        for arguments in (
            arrivals("ranking", "-p", "ranks=7", "--outcomes"),
            arrivals("assertion", "-p", "ranks=7", "--outcomes"),
            arrivals("safe", "--sample", "100"),
        ):
            whole, staged = self.report(*arguments), self.in_stages(*arguments)
            self.assertEqual(findings(staged), findings(whole))
            self.assertEqual(staged["executions"], whole["executions"])

    def test_a_search_that_is_killed_has_saved_its_work(self) -> None:
        process = self.start(TOOL, *ENDLESS, "--checkpoint", "kept")
        wait_for((self.folder / "kept").exists)
        process.kill()
        self.finish(process)
        again = self.report(*ENDLESS, "--checkpoint", "kept", "--time-limit", "0.1")
        self.assertIn("carried on from kept", again["notes"][0])

    def test_a_run_that_gains_nothing_says_so(self) -> None:
        for _ in range(2):
            report = self.report(*ENDLESS, "--max-executions", "1", "--checkpoint", "kept")
        self.assertIn("gained nothing", " ".join(report["notes"]))

    def test_another_file_is_refused_and_left_alone(self) -> None:
        keep = ("--checkpoint", "kept")
        self.expect("inconclusive", *arrivals("safe", "--max-executions", "40", *keep))
        whole = (self.folder / "kept").read_bytes()
        for content, arguments, cause in (
            (whole, arrivals("race"), "other parameters"),
            (whole, arrivals("safe", "--fabric", "ordered"), "other flags"),
            (whole, arrivals("safe", "--sample", "5"), "other flags"),
            (whole[:-16], arrivals("safe"), "damaged"),
            (whole[:30], arrivals("safe"), "damaged"),
            (whole[:-1] + bytes([whole[-1] ^ 1]), arrivals("safe"), "damaged"),
            (b"my notes\n", arrivals("safe"), "not a checkpoint"),
        ):
            self.write("kept", content)
            self.assertEqual(self.refusal(*arguments, *keep, cause=cause)["file"], "kept")
            self.assertEqual((self.folder / "kept").read_bytes(), content)
        self.refusal(*arrivals("safe", "--checkpoint", "."), cause="ordinary file")
        self.expect("error", *arrivals("safe", "--checkpoint", "no/such/folder"))
        self.refusal(*arrivals("safe", "--checkpoint", "x", "-o", "./x"), cause="--checkpoint")


@unittest.skipUnless(HAS_MPI, "there is no MPI")
class MpiTest(SearchTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["ASAN_OPTIONS"] += ":detect_leaks=0"  # Open MPI's own

    def spread(self, ranks: int, arguments: Sequence[Argument]) -> Json:
        return self.parse(self.execute([*MPIRUN, "-n", str(ranks), TOOL, *arguments, "--json"]))

    def test_findings_are_those_of_one_core(self) -> None:
        for ranks, arguments in (
            (4, arrivals("safe", "-p", "ranks=12")),
            (3, arrivals("deadlock")),
            (2, arrivals("ranking", "--outcomes")),
            (2, arrivals("safe", "--sample", "2000")),
        ):
            with self.subTest(ranks):
                spread, alone = self.spread(ranks, arguments), self.report(*arguments)
                self.assertEqual(findings(spread), findings(alone))
                if not alone["hazards"]:  # so the ranks' fingerprints agree
                    self.assertEqual(spread["states"], alone["states"])

    def test_a_dead_rank_is_never_verified(self) -> None:
        job = self.start(*MPIRUN, "-n", "2", TOOL, *ENDLESS)

        def lone_helper() -> int:
            """0 until both ranks search. Only the leader then catches an interrupt."""
            ranks = searching_children(job.pid)
            helpers = [pid for pid in ranks if not catches(pid, signal.SIGINT)]
            return helpers[0] if (len(ranks), len(helpers)) == (2, 1) else 0

        helper = wait_for(lone_helper)
        self.assertTrue(helper)
        os.kill(helper, signal.SIGKILL)
        result = self.finish(job)
        self.assertNotEqual(result.code, 0)
        self.assertNotIn("verified", result.stdout)

    def test_ranks_must_ask_the_same(self) -> None:
        result = self.execute(rank_for_each([TOOL, *arrivals("safe")], [TOOL, *arrivals("race")]))
        self.assertEqual((result.code, result.stdout), (2, ""))
        self.assertIn("the MPI ranks differ", result.stderr)


if __name__ == "__main__":
    unittest.main()
