"""What-ifs against their baselines, and sweeps with their files."""

import csv
import itertools
import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from shared_traces import SAMPLES
from support import (
    EARLY_NOTIFY,
    HANG_SECONDS,
    MPIRUN,
    TOOL,
    Argument,
    Json,
    ToolTest,
    kinds,
    rank_for_each,
)

HAS_MPI = bool(shutil.which("mpirun")) and (TOOL.parent / "crosstalk-mpi.so").exists()
DDP = SAMPLES / "ddp-2"
CLEANER = (*EARLY_NOTIFY, "--sweep", "delay:cleaner@0=1us,100us", "--sweep", "ranks=2,3")

# On `flat`, a run takes work * 1 us, and the message adds 4 us + 1 MiB / 50 GB/s.
PIPE = """#include <crosstalk/protocol.h>
CT_PROTOCOL("computes, then sends", .sends = CT_EAGER);
CT_PARAM(ranks, 2, 2, 2, "ranks");
CT_PARAM(work, 10, 1, 1000, "microseconds");
CT_PARAM(steps, 1, 1, 2000000000, "pieces of work");
CT_PARAM(baseline, 0, 0, 9, "named like a column");
CT_BUFFER(word, int[1], .space = CT_HOST, .stands_for = 1 << 20);
CT_MAIN() {
    for (int step = 0; step < steps; step++)
        ct_compute(1000 * work);
    if (ct_rank() == 0)
        ct_send(word, sizeof(int), 1, 0, CT_WORLD);
    else
        ct_recv(word, sizeof(int), 0, 0, CT_WORLD);
}
"""
LATENCY_S, FLOW_S = 4e-6, 2**20 / 50e9


class SweepTest(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.pipe: tuple[Argument, ...] = ("sim", self.write("pipe.c", PIPE), "--platform=flat")

    def clean(self, *arguments: Argument) -> Json:
        return self.expect("no-hazard-seen", *arguments)

    def assert_time(self, time_s: float, expected_s: float) -> None:
        self.assertAlmostEqual(time_s, expected_s, delta=1e-9)

    def rows(self, name: str) -> list[dict[str, str]]:
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def texts(self, name: str) -> list[str]:
        root = ElementTree.parse(self.folder / name).getroot()
        tags = {element.tag.split("}")[1] for element in root.iter()}
        self.assertLessEqual(tags, {"svg", "title", "rect", "path", "text"})
        return [element.text or "" for element in root.iterfind("{*}text")]


class Baselines(SweepTest):
    def test_a_what_if_is_shown_beside_its_baseline(self) -> None:
        report = self.clean(*self.pipe, "--what-if=bandwidth=0.5x")
        before_s = 10e-6 + LATENCY_S + FLOW_S
        self.assert_time(report["baseline_time_s"], before_s)
        self.assert_time(report["time_s"], before_s + FLOW_S)
        self.assert_time(report["difference_s"], FLOW_S)
        self.assertAlmostEqual(report["speedup"], before_s / (before_s + FLOW_S), places=4)
        text = self.tool(*self.pipe, "--what-if=bandwidth=0.5x").stdout
        self.assertRegex(text, r"time +35 us +55\.9 us +21 us +\+60\.0%")

    def test_without_one_there_is_no_comparison(self) -> None:
        self.assertNotIn("baseline_time_s", self.clean(*self.pipe))

    def test_a_run_that_hangs_is_not_compared(self) -> None:
        report = self.expect("hazard", "sim", *EARLY_NOTIFY, "--what-if=delay=cleaner@0:1ms")
        self.assertGreater(report["baseline_time_s"], 0)
        self.assertEqual((report["difference_s"], report["speedup"]), (None, None))

    def test_flags_that_do_not_apply(self) -> None:
        self.refusal("check", "finish-counter", "--sweep=ranks=2,3", cause="does not apply")
        self.refusal(*self.pipe, "--metric=time_s", cause="without a sweep")
        self.refusal(*self.pipe, "--what-if=compute=1x,2x", cause="factor", remedy="--sweep")
        self.clean(*self.pipe, "-o", "run.jsonl")
        self.refusal("replay", "run.jsonl", "--what-if=compute=2x", cause="not apply to a trace")


class Points(SweepTest):
    def test_every_combination_runs_and_has_its_baseline(self) -> None:
        report = self.clean(*self.pipe, "--sweep=work=5,50", "--sweep", "bandwidth=0.5x, 1x,4x")
        cases = list(itertools.product((5, 50), (0.5, 1, 4)))
        self.assertEqual(len(report["points"]), len(cases))
        for point, (work, factor) in zip(report["points"], cases):
            self.assertEqual((point["work"], point["bandwidth"]), (work, f"{factor}x"))
            self.assert_time(point["time_s"], work * 1e-6 + LATENCY_S + FLOW_S / factor)
            self.assert_time(point["baseline"], work * 1e-6 + LATENCY_S + FLOW_S)
            self.assert_time(point["difference"], FLOW_S / factor - FLOW_S)

    def test_without_what_ifs_the_baseline_is_a_swept_value(self) -> None:
        for flags, expected in (((), [0, 2e-6, 6e-6]), (("--baseline=work=3",), [-2e-6, 0, 4e-6])):
            points = self.clean(*self.pipe, "--sweep=work=1,3,7", *flags)["points"]
            for point, difference_s in zip(points, expected):
                self.assert_time(point["difference"], difference_s)
        self.refusal(*self.pipe, "--sweep=work=1,3", "--baseline=work=2", cause="not among")

    def test_a_what_if_holds_at_every_point(self) -> None:
        points = self.clean(*self.pipe, "--sweep=work=10,20", "--what-if=compute=2x")["points"]
        self.assert_time(points[1]["difference"], -10e-6)

    def test_a_sweep_replaces_a_what_if_for_the_same_thing(self) -> None:
        fixed = ("--what-if=platform=h100-efa", "--what-if=rank=0:9x", "--what-if=rank=1:2x")
        swept = ("--sweep=platform=flat", "--sweep=rank:0=0.5x")
        report = self.clean("sim", "pipe.c", *fixed, *swept)
        self.assertEqual(report["what_if"], "rank 1 at 2x")
        self.assert_time(report["points"][0]["time_s"], 20e-6 + LATENCY_S + FLOW_S)

    def test_seeds_are_swept(self) -> None:
        jittery = (*self.pipe, "--what-if=jitter=50%")
        times = [point["time_s"] for point in self.clean(*jittery, "--sweep=seed=1,2")["points"]]
        self.assertEqual(times, [self.clean(*jittery, f"--seed={n}")["time_s"] for n in (1, 2)])
        self.assertNotEqual(*times)

    def test_the_baseline_can_lie_on_the_second_axis_of_a_name(self) -> None:
        sweeps = ("--sweep=delay=0:1us,0:2us", "--sweep=delay=1:1us,1:2us")
        report = self.clean(*self.pipe, *sweeps, "--baseline=delay=1:2us")
        self.assertEqual(report["baseline"], "delay=1:2us")

    def test_notes_name_their_points(self) -> None:
        flags = ("--what-if=link=nic1:0.5x", "--sweep=platform=flat,dgx-a100,dgx-h100")
        (note,) = self.clean("sim", "pipe.c", *flags)["notes"]
        self.assertIn("at platform=dgx-a100 and 1 more: link=nic1 changes nothing", note)

    def test_platforms_are_swept_by_name_or_file(self) -> None:
        self.write("slow.yaml", "base: flat\nnic: {latency: 9us}\n")
        points = self.clean(*self.pipe, "--sweep=platform=flat,slow.yaml")["points"]
        self.assert_time(points[1]["difference"], 5e-6)

    def test_another_metric(self) -> None:
        report = self.clean(*self.pipe, "--sweep=work=1,2", "--metric=bytes_moved")
        self.assertEqual([point["baseline"] for point in report["points"]], [2**20, 2**20])
        wrong = self.expect("error", *self.pipe, "--sweep=work=1,2", "--metric=byte_moved")
        self.assertIn("mean 'bytes_moved'", wrong["error"]["remedy"])
        self.assertEqual(len(wrong["points"]), 2)

    def test_a_name_that_a_column_has_already(self) -> None:
        (point,) = self.clean(*self.pipe, "--sweep=baseline=7")["points"]
        self.assertEqual((point["baseline_"], point["baseline"]), (7, point["time_s"]))

    def test_a_jobs_traces(self) -> None:
        alone = self.clean("replay", DDP, "--what-if=bandwidth=0.5x")
        point = self.clean("replay", DDP, "--sweep=bandwidth=2x,0.5x")["points"][1]
        self.assertEqual(point["step_time_s"], alone["step_time_s"])
        self.assert_time(point["baseline"], alone["baseline_step_time_s"])
        self.expect("hazard", "replay", SAMPLES / "hang-skip-3", "--sweep=bandwidth=1x,2x")

    def test_a_scaled_trace_has_its_baseline_on_the_platform(self) -> None:
        report = self.clean("sim", DDP, "--sweep=ranks=2,8")
        self.assertEqual((report["platform"], report["points"][0]["difference"]), ("dgx-h100", 0))
        alone = self.clean("sim", DDP, "--what-if=ranks=8")
        self.assertEqual(report["points"][1]["step_time_s"], alone["step_time_s"])

    def test_the_plot_says_how_many_steps_and_whose_traffic(self) -> None:
        self.clean("replay", DDP, "--sweep=bandwidth=1x,2x", "-o", "steps.svg")
        self.assertIn("time of 3 steps", self.texts("steps.svg"))
        shutil.copytree(DDP, self.folder / "job")
        self.clean("sim", "ps-merge", "--traffic=job", "--sweep=rounds=1", "-o", "driven.svg")
        self.assertIn("ps-merge, driven by job, on dgx-h100", self.texts("driven.svg"))

    def test_an_assumption_is_not_repeated_for_each_size(self) -> None:
        assumptions = self.clean("sim", DDP, "--sweep=ranks=4,8")["assumptions"]
        self.assertEqual(sum("data-parallel" in each for each in assumptions), 1)

    def test_request_arrivals(self) -> None:
        arrivals = ("sim", SAMPLES / "requests" / "arrivals.csv")
        policies = self.clean(*arrivals)["policies"]
        flags = ("--sweep=variant=safe,by-queue-depth", "--metric=latency_p99_s")
        self.assertEqual(
            [point["latency_p99_s"] for point in self.clean(*arrivals, *flags)["points"]],
            [policy["latency_p99_s"] for policy in policies[:2]],
        )


class Failures(SweepTest):
    def test_mistakes_are_refused_before_any_run(self) -> None:
        many = ",".join(map(str, range(1, 102)))
        for flags, cause, remedy in (
            (["--sweep=wrok=1,2"], "cannot sweep 'wrok'", "mean 'work'"),
            (["--sweep=work"], "NAME=A,B,C", ""),
            (["--sweep=work=1,,2"], "lacks a value", ""),
            (["--sweep=compute=1x,fast"], "not 'fast'", ""),
            (["--sweep=platform=flat,moon"], "moon", ""),
            (["--sweep=seed=1,x"], "'x'", ""),
            ([f"--sweep=work={many}", f"--sweep=steps={many}"], "10000 points at most", ""),
            (["--sweep=work=1,2", "-o", "plot.png"], "cannot write", ".svg"),
            (["--sweep=work=1,2", "-o", "missing/out"], "No such file", ""),
            (["--sweep=work=1,2", f"--sweep=steps={many}", "-o", "x"], "101 series", "first"),
        ):
            with self.subTest(flags):
                self.refusal(*self.pipe, *flags, cause=cause, remedy=remedy)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["pipe.c"])

    def test_no_file_replaces_an_input(self) -> None:
        shutil.copy(SAMPLES / "requests" / "arrivals.csv", self.folder)
        self.refusal("sim", "arrivals.csv", "--sweep=rate=1,2", "-o", "arrivals", cause="an input")
        shutil.copytree(DDP, self.folder / "job")
        sweep = ("sim", "ps-merge", "--traffic=job", "--sweep=rounds=1,2")
        self.refusal(*sweep, "-o", "job/flight.rank0.json", cause="an input")

    def test_a_faulty_platform_is_refused_once(self) -> None:
        for flag in ("--platform=moon", "--what-if=platform=moon", "--sweep=platform.moon=1,2"):
            report = self.report("sim", "pipe.c", "--sweep=work=1,2", flag)
            self.assertIn("moon", report["error"]["cause"])
            self.assertNotIn("points", report)

    def test_a_failed_point_leaves_the_others(self) -> None:
        report = self.expect("error", *self.pipe, "--sweep=work=1,5000,2", "-o", "out")
        self.assertIn("at work=5000", report["error"]["cause"])
        verdicts = [row["verdict"] for row in self.rows("out.csv")]
        self.assertEqual(verdicts, ["no-hazard-seen", "error", "no-hazard-seen"])
        self.assertEqual(self.rows("out.csv")[1]["time_s"], "")
        self.assertIn("no result", self.texts("out.svg"))
        self.assertRegex(self.tool(*self.pipe, "--sweep=work=1,5000").stdout, r"5000 +- .* error")

    def test_a_limit_is_inconclusive_and_an_error_outranks_a_hazard(self) -> None:
        report = self.expect("inconclusive", *self.pipe, "--sweep=steps=1,999", "--max-steps=99")
        self.assertEqual([point["time_s"] is None for point in report["points"]], [False, True])
        report = self.expect("error", "sim", *EARLY_NOTIFY, "--sweep=ranks=2,1")
        self.assertEqual(kinds(report), ["overwrite"])

    def start_endless_sweep(self) -> tuple[subprocess.Popen[str], int]:
        """Also gives the process of the endless point."""
        flags = ("--sweep=steps=2000000000,1", "--max-steps=4000000000", "--json", "-o", "out.csv")
        sweep = subprocess.Popen(
            [TOOL, *self.pipe, *flags],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(sweep.kill)
        while sweep.poll() is None:
            for child in Path(f"/proc/{sweep.pid}/task/{sweep.pid}/children").read_text().split():
                try:
                    if "simgrid" in Path(f"/proc/{child}/maps").read_text():
                        return sweep, int(child)
                except OSError:  # the compiler, which has ended
                    continue
            time.sleep(0.01)
        self.fail("the sweep ended")

    def test_a_point_that_dies_is_inconclusive(self) -> None:
        sweep, point = self.start_endless_sweep()
        os.kill(point, signal.SIGKILL)
        first, second = json.loads(sweep.communicate(timeout=HANG_SECONDS)[0])["points"]
        self.assertEqual((sweep.returncode, second["verdict"]), (3, "no-hazard-seen"))
        self.assertIn("died", first["detail"])

    def test_an_interrupt_ends_the_points_and_writes_what_there_is(self) -> None:
        sweep, point = self.start_endless_sweep()
        sweep.send_signal(signal.SIGINT)
        sweep.communicate(timeout=HANG_SECONDS)
        self.assertEqual(sweep.returncode, 3)
        self.assertIn("interrupted", self.rows("out.csv")[0]["detail"])
        self.assertFalse(Path(f"/proc/{point}").exists())


class Harm(SweepTest):
    def harm_at(self, delay_s: float, ranks: int) -> int:
        flags = (f"-pranks={ranks}", f"--what-if=delay=cleaner@0:{delay_s}s")
        harm: int = self.expect("hazard", "sim", *EARLY_NOTIFY, *flags)["harm_done"]
        return harm

    def test_each_threshold_lies_between_a_harmless_and_a_harmful_run(self) -> None:
        report = self.expect("hazard", "sim", *CLEANER)
        self.assertEqual([each["harmed"] for each in report["points"]], [False, False, True, True])
        self.assertEqual([each["ranks"] for each in report["thresholds"]], [2, 3])
        for each in report["thresholds"]:
            self.assertTrue(0.99 * each["harmful"] <= each["harmless"] < each["harmful"], each)
            self.assertEqual(self.harm_at(each["harmless"], each["ranks"]), 0)
            self.assertEqual(self.harm_at(each["harmful"], each["ranks"]), 1)

    def test_the_baseline_bounds_it_when_every_point_is_harmed(self) -> None:
        report = self.expect("hazard", "sim", *EARLY_NOTIFY, "--sweep=delay=cleaner@0:1ms")
        self.assertLess(report["thresholds"][0]["harmful"], 1e-4)

    def test_the_safe_form_has_none(self) -> None:
        report = self.clean("sim", "finish-counter", "--sweep=delay:cleaner@0=1us,1ms")
        self.assertEqual(report["thresholds"], [])


class Workers(SweepTest):
    def files_from(self, *launcher: Argument, jobs: int) -> list[bytes]:
        result = self.execute(
            [*launcher, TOOL, "sim", *CLEANER, f"-j{jobs}", "-o", "out", "--json"]
        )
        self.assertEqual(result.code, 1, result.stderr)
        self.assertEqual(result.stdout, (self.folder / "out.json").read_text())
        return [(self.folder / f"out.{kind}").read_bytes() for kind in ("csv", "json", "svg")]

    def test_cores_change_nothing(self) -> None:
        self.assertEqual(self.files_from(jobs=1), self.files_from(jobs=4))

    @unittest.skipUnless(HAS_MPI, "SKIPPED: there is no MPI")
    def test_ranks_change_nothing(self) -> None:
        self.environment["ASAN_OPTIONS"] += ":detect_leaks=0"  # Open MPI's own
        self.assertEqual(self.files_from(jobs=1), self.files_from(*MPIRUN, "-n", "3", jobs=1))

    @unittest.skipUnless(HAS_MPI, "SKIPPED: there is no MPI")
    def test_ranks_must_agree(self) -> None:
        self.environment["ASAN_OPTIONS"] += ":detect_leaks=0"
        rank: tuple[Argument, ...] = (TOOL, *self.pipe)
        result = self.execute(rank_for_each([*rank, "--sweep=work=1"], [*rank, "--sweep=work=2"]))
        self.assertEqual(result.code, 2)
        self.assertIn("the MPI ranks differ", result.stderr)


class Files(SweepTest):
    def test_the_name_picks_the_formats(self) -> None:
        (self.folder / "results").mkdir()
        for name in ("one.CSV", "results"):
            self.clean(*self.pipe, "--sweep=work=1,2", "-o", name)
        written = sorted(path.name for path in self.folder.rglob("*.*"))
        self.assertEqual(written, ["one.CSV", "pipe.c", "sweep.csv", "sweep.json", "sweep.svg"])

    def test_a_device_gets_the_csv_and_no_neighbours(self) -> None:
        (self.folder / "sink").symlink_to("/dev/null")
        report = self.clean(*self.pipe, "--sweep=work=1,2", "-o", "sink")
        self.assertEqual(report["csv_file"], "sink")
        self.assertEqual(list(self.folder.glob("sink.*")), [])

    def test_the_csv_has_the_jsons_points(self) -> None:
        points = self.clean(*self.pipe, "--sweep=compute=1x,2x", "-o", "out.csv")["points"]
        rows = self.rows("out.csv")
        self.assertEqual([list(row) for row in rows], [list(point) for point in points])
        self.assert_time(float(rows[1]["difference"]), -5e-6)

    def test_the_plot_names_its_axes_series_and_threshold(self) -> None:
        report = self.expect("hazard", "sim", *CLEANER, "-o", "out.svg")
        texts = self.texts("out.svg")
        label = "harm from " + report["thresholds"][0]["delay:cleaner@0"] + " (ranks=2)"
        for text in ("1us", "100us", "time", "ranks=2", "ranks=3", "hazard does harm", label):
            self.assertIn(text, texts)

    def test_names_stay_text(self) -> None:
        names = ["=1+1.yaml", "@a<b>&'\".yaml", "-\x1b[2J\n.yaml"]
        for name in names:
            self.write(name, "base: flat\n")
        flags = ("--sweep=work=1,2", "--sweep=platform=" + ",".join(names), "-o", "out")
        result = self.tool(*self.pipe, *flags)
        self.assertEqual(result.code, 0, result.stdout + result.stderr)
        self.assertNotIn("\x1b", result.stdout)
        self.assertEqual(
            [row["platform"] for row in self.rows("out.csv")[:3]],
            ["'=1+1.yaml", "'@a<b>&'\".yaml", r"'-\x1b[2J\n.yaml"],
        )
        self.assertIn(f"platform={names[1]}", self.texts("out.svg"))
        points = json.loads((self.folder / "out.json").read_text())["points"]
        self.assertEqual([point["platform"] for point in points[:3]], names)


class Scenarios(SweepTest):
    def scenario(self, text: str) -> Path:
        self.write("deep/slow.yaml", "base: flat\nnic: {latency: 9us}\n")
        return self.write("deep/a.yaml", "protocol: ../pipe.c\n" + text)

    def test_what_ifs_add_to_the_files_and_platforms_lie_beside_it(self) -> None:
        path = self.scenario("platform: slow.yaml\nwhat-if:\n  compute: 2x\n  latency: +1us\n")
        report = self.clean("sim", path, "--what-if=compute=5x")
        self.assert_time(report["baseline_time_s"], 19e-6 + FLOW_S)
        self.assert_time(report["difference_s"], -8e-6 + 1e-6)
        self.expect("verified", "check", path)

    def test_flags_pin_or_replace_its_sweep(self) -> None:
        path = self.scenario(
            "sweep:\n  work: [1, 2]\n  platform: flat, slow.yaml\nbaseline: work=2\n"
        )
        points = self.clean("sim", path)["points"]
        self.assert_time(points[1]["time_s"], 10e-6 + FLOW_S)
        self.assert_time(points[1]["difference"], -1e-6)
        self.assertEqual(self.clean("sim", path, "--platform=flat")["baseline"], "work=2")
        self.assertEqual(self.clean("sim", path, "-pwork=4")["baseline"], "platform=flat")
        self.assertNotIn("points", self.clean("sim", path, "-pwork=4", "--platform=flat"))
        self.assertEqual(len(self.clean("sim", path, "--sweep=steps=1,2,3")["points"]), 3)

    def test_a_what_if_pins_its_own_axis_however_it_is_spelt(self) -> None:
        path = self.scenario("sweep:\n  rank:0: [1x, 2x]\n  seed: [1, 2, 3]\n")
        for flag, points in (
            ("--what-if=rank=0:4x", 3),
            ("--what-if=rank=1:4x", 6),
            ("--seed=5", 2),
        ):
            self.assertEqual(len(self.clean("sim", path, flag)["points"]), points)

    def test_errors_point_into_it(self) -> None:
        for text, column, cause in (
            ("what-if:\n  computee: 2x\n", 3, "no what-if named"),
            ("what-if:\n  compute: fast\n", 12, "factor"),
            ("sweep:\n  wrok: [1, 2]\n", 3, "cannot sweep"),
            ("sweep:\n  work: []\n", 9, "lacks a value"),
            ("sweep:\n  work: [1, [2]]\n", 9, "lacks a value"),
        ):
            with self.subTest(text):
                error = self.refusal("sim", self.scenario(text), cause=cause)
                self.assertEqual((error["line"], error["column"]), (3, column))


if __name__ == "__main__":
    unittest.main()
