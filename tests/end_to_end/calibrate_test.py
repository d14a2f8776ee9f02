"""`calibrate`: its readers, its fit, and `sim` on the platform that it writes."""

import csv
import gzip
import json
import random
import re
import statistics
import unittest
from collections.abc import Callable, Sequence

from shared_traces import PUBLIC, needs_shared
from support import ROOT, Argument, Json, ToolTest

SIZES = [2**power for power in range(10, 31)]
VIDUR = PUBLIC / "collective-timings" / "h100-dgx-allreduce.csv"


def line_us(size: int) -> float:
    return 20.5 + size / 100e3


def two_protocols_us(size: int) -> float:
    """A quick protocol with little bandwidth, and from 1 MiB a slow one with much."""
    return 8 + size / 20e3 if size < 2**20 else 90 + size / 200e3


def table(time_us: Callable[[int], float], sizes: Sequence[int] = SIZES) -> str:
    rows = "".join(f"all_reduce,4,{size},{time_us(size):.4f}\n" for size in sizes)
    return "collective,gpus,bytes,time_us\n" + rows


def nccl_output(
    test: str = "all_reduce_perf", hosts: int = 1, columns: str = "sum      -1", share: float = 1.5
) -> str:
    """Four ranks. In-place times are far off, so that reading them would show."""
    lines = [f"# Collective test starting: {test}"] if test else []
    lines += ["# nThread 1 nGpus 1 minBytes 1024 maxBytes 1073741824", "# Using devices"]
    lines += [
        f"#  Rank {rank:2} Group  0 Pid {7000 + rank} on node{rank * hosts // 4} device  0 [0x1b] X"
        for rank in range(4)
    ]
    lines += ["#   size   count   type   redop   root   time   algbw   busbw #wrong   time"]
    for size in SIZES:
        speed = size / line_us(size) / 1e3
        figures = f"{line_us(size):7.2f} {speed:7.2f} {share * speed:7.2f}"
        lines += [f"{size:12} {size // 4:12}  float  {columns}  {figures}  0   9.0  1.00  1.00  0"]
    return "\n".join(lines) + "\n# Avg bus bandwidth    : 12.3\n"


class CalibrateTest(ToolTest):
    def calibrate(self, *arguments: Argument) -> Json:
        return self.expect("no-hazard-seen", "calibrate", *arguments, "-o", "fitted.yaml")

    def predict(self, gpus: int, sizes: Sequence[int]) -> list[float]:
        """The time that `sim` gives each of a row of all-reduces on the fitted platform."""
        buffers = "".join(
            f"CT_BUFFER(b{i}, float[1], .space = CT_HOST, .stands_for = {size});\n"
            for i, size in enumerate(sizes)
        )
        calls = "".join(
            f"ct_all_reduce(b{i}, b{i}, 1, CT_WORLD, CT_NO_STREAM);\n" for i in range(len(sizes))
        )
        head = '#include <crosstalk/protocol.h>\nCT_PROTOCOL("sizes");\n'
        ranks = f'CT_PARAM(ranks, {gpus}, 2, 64, "GPUs");\n'
        self.write("sizes.c", f"{head}{ranks}{buffers}CT_MAIN() {{\n{calls}}}\n")
        self.expect("no-hazard-seen", "sim", "sizes.c", "--platform=fitted.yaml", "-o", "t.jsonl")
        events = map(json.loads, (self.folder / "t.jsonl").read_text().splitlines())
        ends = [e["time_s"] for e in events if e.get("op") == "all_reduce" and e["rank"] == 0]
        self.assertEqual(len(ends), len(sizes))
        return [end - start for start, end in zip([0.0, *ends], ends)]

    def segments(self) -> list[tuple[float, ...]]:
        """From (bytes), base (us) and time per GB (us)."""
        text = (self.folder / "fitted.yaml").read_text()
        found = re.findall(r"from: (\S+)B, base: (\S+)us, per_gb: (\S+)us", text)
        return [tuple(map(float, each)) for each in found]

    def assert_reads_the_line(self, content: str | bytes, *flags: str, name: str = "t") -> Json:
        report = self.calibrate(self.write(name, content), *flags)
        ((_, base_us, per_gb_us),) = self.segments()
        self.assertAlmostEqual(base_us, 20.5, delta=0.02)
        self.assertAlmostEqual(per_gb_us, 10000, delta=5)
        self.assertEqual(report["fits"][0]["gpus"], 4)
        return report


class Fitting(CalibrateTest):
    def test_sim_reproduces_two_protocols_between_the_sizes(self) -> None:
        (fit,) = self.calibrate(self.write("t.csv", table(two_protocols_us)))["fits"]
        self.assertEqual(fit["segments"], 2)
        self.assertLess(fit["worst_error"], 1e-4)
        sizes = [4, 3000, 400_000, 3 << 20, 5 << 30]
        for size, time_s in zip(sizes, self.predict(4, sizes)):
            self.assertAlmostEqual(time_s * 1e6 / two_protocols_us(size), 1, delta=1e-3)

    def test_outliers_and_noise_do_not_move_it(self) -> None:
        generator = random.Random(1)

        def noisy_us(size: int) -> float:
            return line_us(size) * (5 if generator.random() < 0.05 else generator.gauss(1, 0.03))

        sizes = [int(1.03**step * 1000) for step in range(450)]
        (fit,) = self.calibrate(self.write("t.csv", table(noisy_us, sizes)))["fits"]
        self.assertTrue(0.03 < fit["held_out_error"] < 0.1, fit)
        for size, time_s in zip(SIZES, self.predict(4, SIZES)):
            self.assertAlmostEqual(time_s * 1e6 / line_us(size), 1, delta=0.03)

    def test_the_segments_can_be_limited(self) -> None:
        path = self.write("t.csv", table(two_protocols_us))
        (fit,) = self.calibrate(path, "-psegments=1")["fits"]
        self.assertEqual((fit["segments"], len(self.segments())), (1, 1))
        self.assertGreater(fit["mean_error"], 0.05)

    def test_the_file_keeps_its_origin_and_errors_and_can_be_added_to(self) -> None:
        self.calibrate(self.write("first\n\x1b.csv", table(line_us)))
        gather = self.write("second.log", nccl_output("all_gather_perf", share=0.75))
        self.calibrate(gather, "--platform=fitted.yaml")
        text = (self.folder / "fitted.yaml").read_text()
        self.assertRegex(text, "calibrated_from: .*second.log.*first")
        self.assertEqual(text.count("21 timings, mean error 0.0%"), 2)
        self.assertNotIn("\x1b", text)
        self.assertAlmostEqual(self.predict(4, [1000])[0], 20.51e-6, delta=1e-8)

    def test_links_and_nodes_follow_the_runs(self) -> None:
        report = self.calibrate(self.write("a.log", nccl_output()))
        self.assertEqual(report["nvlink_bandwidth"], 150e9)
        report = self.calibrate(self.write("b.log", nccl_output(hosts=2)))
        self.assertEqual((report["gpus_per_node"], report["nic_bandwidth"]), (2, 75e9))
        self.assertAlmostEqual(self.predict(4, [10**8])[0], 1020.5e-6, delta=1e-7)

    def test_an_all_reduce_on_two_nodes_is_the_last_resort_for_the_nics(self) -> None:
        two = self.write("two.log", nccl_output(hosts=2))
        self.assertIn("twice the NICs' bandwidth", self.calibrate(two)["notes"][0])
        gather = self.write("gather.log", nccl_output("all_gather_perf", hosts=2, share=0.75))
        report = self.calibrate(two, gather)
        self.assertEqual((report["nic_bandwidth"], report["notes"]), (37.5e9, []))

    def test_adding_runs_keeps_the_earlier_ones_nodes(self) -> None:
        self.calibrate(self.write("one.log", nccl_output()))
        self.calibrate(self.write("four.log", nccl_output(hosts=4)), "--platform=fitted.yaml")
        self.assertIn("gpus_per_node: 4\n", (self.folder / "fitted.yaml").read_text())

    def test_it_never_writes_a_platform_that_cannot_load(self) -> None:
        small = self.write("t.csv", table(line_us, SIZES[:5]))
        self.refusal("calibrate", small, "-pnodes=1", "--platform=flat", cause="the bandwidth")

    def test_a_count_that_was_not_measured_is_noted_and_keeps_the_overhead(self) -> None:
        self.calibrate(self.write("a.log", nccl_output()))
        self.assertAlmostEqual(self.predict(5, [4])[0], 20.5e-6, delta=1e-8)
        report = self.report("sim", "sizes.c", "--platform=fitted.yaml")
        self.assertIn("5 GPUs in 1 node was not measured", report["notes"][0])

    def notes_on(self, platform: str) -> str:
        """For the sizes that were last predicted."""
        report = self.expect("no-hazard-seen", "sim", "sizes.c", "--platform", platform)
        return "\n".join(report.get("notes", []))

    def test_beyond_small_sizes_the_links_set_the_pace(self) -> None:
        self.calibrate(self.write("t.csv", table(lambda _size: 33, SIZES[:6])))
        self.assertAlmostEqual(self.predict(4, [2**15])[0], 33e-6, delta=1e-8)
        self.assertEqual(self.notes_on("fitted.yaml"), "")
        ring_s = 1.5 * (2**30 - 2**15) / 450e9
        self.assertAlmostEqual(self.predict(4, [2**30])[0], 33e-6 + ring_s, delta=1e-8)
        self.assertIn("measured only up to 32 KiB", self.notes_on("fitted.yaml"))
        self.write("heir.yaml", "base: fitted.yaml\nnvlink.bandwidth: 1GB/s\n")
        self.assertNotIn("keeps its measured time", self.notes_on("heir.yaml"))

    def test_noise_among_small_sizes_is_not_taken_for_bandwidth(self) -> None:
        shapes: dict[str, Callable[[int], float]] = {
            "a slope": lambda size: 33 + size / 2**15,
            "a steep end": lambda size: max(33, 66 * size / 2**15),
        }
        for name, time_us in shapes.items():
            with self.subTest(name):
                path = self.write("t.csv", table(time_us, range(1024, 2**15 + 1, 1024)))
                self.assertNotIn("nvlink_bandwidth", self.calibrate(path, "-pnodes=1"))
                ring_us = 1.5 * (2**30 - 2**15) / 450e3
                (time_s,) = self.predict(4, [2**30])
                self.assertAlmostEqual(time_s * 1e6, time_us(2**15) + ring_us, delta=1)
                self.assertAlmostEqual(self.predict(5, [2**15])[0], 33e-6, delta=1e-6)

    def test_a_few_large_sizes_show_the_bandwidth(self) -> None:
        report = self.calibrate(self.write("t.csv", table(line_us, SIZES[-2:])), "-pnodes=1")
        self.assertEqual(report["nvlink_bandwidth"], 150e9)

    def test_a_baseline_that_is_a_guess_is_noted(self) -> None:
        small = table(lambda _size: 33, SIZES[:3]).replace(",4,", ",2,")
        self.calibrate(self.write("t.csv", small))
        self.predict(2, [2**30])
        for run in (("sim", "sizes.c"), ("replay", str(ROOT / "traces" / "samples" / "ddp-2"))):
            for change, start in (("platform=dgx-a100", "in the baseline, "), ("latency=2x", "")):
                with self.subTest(run=run, change=change):
                    report = self.report(*run, "--platform=fitted.yaml", "--what-if", change)
                    (note,) = (note for note in report["notes"] if "a guess" in note)
                    self.assertTrue(note.startswith(start + "all-reduce on 2 GPUs"), note)

    def test_a_limit_must_fit_its_table(self) -> None:
        for limit, cause in (("0", "above 0"), ("9", "last segment"), ("[1, 2]", "one value")):
            with self.subTest(limit):
                segments = "segments: [{from: 10, base: 1us, per_gb: 0}]"
                entry = f"kind: all-reduce, gpus: 2, {segments},\n  up_to: {limit}"
                path = self.write("p.yaml", f"collectives: [{{{entry}}}]\n")
                error = self.refusal("sim", "ps-merge", "--platform", path, cause=cause)
                self.assertEqual((error["line"], error["column"]), (2, 10))

    def test_links_that_an_inherited_table_ignores_are_noted(self) -> None:
        for hosts, key, is_noted in (
            (1, "nvlink: {bandwidth: 1GB/s}", True),
            (1, "nic: {bandwidth: 1GB/s}", False),
            (2, "nic.bandwidth: 1GB/s", True),
            (2, "costs: {launch: 1us}", False),
            (1, "algorithm: tree", True),
            (1, "nvlink: {bandwidth: 150GB/s}", False),
            (2, "nic.loopback_latency: 9us", False),
        ):
            with self.subTest(hosts=hosts, key=key):
                self.calibrate(self.write("a.log", nccl_output(hosts=hosts)))
                self.predict(4, [10**8])
                self.assertEqual(self.notes_on("fitted.yaml"), "")
                self.write("heir.yaml", f"base: fitted.yaml\n{key}\n")
                self.assertEqual("keeps its measured time" in self.notes_on("heir.yaml"), is_noted)

    def test_sizes_that_show_no_bandwidth_are_noted(self) -> None:
        report = self.calibrate(self.write("t.csv", table(line_us, SIZES[:5])))
        self.assertIn("larger sizes are a guess", report["notes"][0])
        one = self.write("one.csv", table(line_us, [8, 8]))
        self.refusal("calibrate", one, cause="timed at one size")

    def test_times_that_suggest_a_wrong_unit_are_noted(self) -> None:
        plain = table(line_us)
        for name, content, is_noted in (
            ("right", plain, False),
            ("gigabit Ethernet", table(lambda size: 900 + size / 70), False),
            ("only large sizes", table(lambda size: 900 + size / 70, SIZES[-4:]), False),
            ("one GPU", plain.replace("_us", "_ns").replace(",4,", ",1,"), False),
            ("too slow", plain.replace("_us", "_ms"), True),
            ("too quick", plain.replace("_us", "_ns"), True),
            ("too wide", table(line_us, SIZES[-4:]).replace("_us", "_ns"), True),
        ):
            with self.subTest(name):
                notes = self.calibrate(self.write("t.csv", content))["notes"]
                self.assertEqual("check the units" in "".join(notes), is_noted)


class NcclTests(CalibrateTest):
    def test_releases_and_launchers(self) -> None:
        plain = nccl_output()
        log = "node0:70:71 [0] NCCL INFO AllReduce: opCount 0 count 2 datatype 7\n"
        for name, content in {
            "plain": plain,
            "no root": nccl_output(columns="sum"),
            "neither": nccl_output("all_gather_perf", columns=""),
            "unnamed": nccl_output(""),
            "mpirun's tags": re.sub("(?m)^", "[1,0]<stdout>:", plain),
            "srun's labels": re.sub("(?m)^", " 0: ", plain),
            "no hashes": plain.replace("#", ""),
            "tabs": re.sub(" +", "\t", plain),
            "a log in the rows": log + plain.replace("sum      -1", "sum      -1" + log + log),
        }.items():
            with self.subTest(name):
                (fit,) = self.assert_reads_the_line(content)["fits"]
                self.assertEqual((fit["timings"], fit["nodes"]), (21, 1))
        self.assert_reads_the_line(gzip.compress(plain.replace("\n", "\r\n").encode("utf-16")))

    def test_several_runs_in_one_file(self) -> None:
        runs = nccl_output() + nccl_output("sendrecv_perf") + nccl_output("alltoall_perf", hosts=4)
        report = self.calibrate(self.write("all.log", runs))
        fits = [(fit["collective"], fit["nodes"]) for fit in report["fits"]]
        self.assertEqual(fits, [("all-reduce", 1), ("all-to-all", 4)])
        self.assertIn("left out", report["notes"][0])

    def test_ranks_that_were_cut_out_are_not_miscounted(self) -> None:
        path = self.write("cut.log", re.sub(r"#  Rank  [12] .*", "...", nccl_output(hosts=2)))
        self.refusal("calibrate", path, cause="lists 2 ranks, but numbers them up to 3")
        (fit,) = self.calibrate(path, "-pgpus=4", "-pnodes=2")["fits"]
        self.assertEqual((fit["gpus"], fit["nodes"]), (4, 2))

    def test_a_parameter_that_the_file_overrules_is_noted(self) -> None:
        report = self.calibrate(self.write("a.log", nccl_output()), "-pnodes=2")
        self.assertIn("otherwise than -p nodes", report["notes"][0])

    def test_a_collective_is_never_guessed(self) -> None:
        content = nccl_output("", columns="none -1", share=0.75)
        self.refusal("calibrate", self.write("t", content), cause="which", remedy="collective=")
        for flags, name in (("-pcollective=all-gather", "t"), ("", "AllGather.txt")):
            report = self.assert_reads_the_line(content, *flags.split(), name=name)
            self.assertEqual(report["fits"][0]["collective"], "all-gather")

    def test_a_cut_row_is_left_out_with_a_note(self) -> None:
        content = nccl_output()
        report = self.assert_reads_the_line(content[: content.index("10757.92") + 3])
        self.assertEqual(report["fits"][0]["timings"], 20)
        self.assertIn(":29: the row is cut short", report["notes"][0])

    def test_a_run_without_timings_is_refused_for_its_own_cause(self) -> None:
        plain = nccl_output()
        heading = "".join(plain.splitlines(keepends=True)[:8])
        good = self.write("good.log", plain)
        for content, cause, line in (
            (heading + "node0: Test NCCL failure common.cu:1005\n", "failed or hung", 2),
            (heading + "1024 256 float sum -1 20.5", "cut short", 9),
            (nccl_output("sendrecv_perf"), "no collective", 9),
        ):
            with self.subTest(cause):
                path = self.write("bad.log", content)
                error = self.refusal("calibrate", good, path, cause=cause, remedy="all_reduce_perf")
                self.assertEqual((error["file"], error["line"]), (str(path), line))

    @needs_shared
    def test_real_runs(self) -> None:
        for name, setup, size, measured_s in (
            ("allreduce-perf-2gpu-nccl2.27.log", (2, 1, 11), 2**30, 5.3e-3),
            ("init-16rank-efa-nccl2.9-mpirun.log", (16, 2, 30), 2**30, 47.4e-3),
        ):
            with self.subTest(name):
                (fit,) = self.calibrate(PUBLIC / "nccl-log" / name)["fits"]
                self.assertEqual((fit["gpus"], fit["nodes"], fit["timings"]), setup)
                self.assertAlmostEqual(
                    self.predict(setup[0], [size])[0] / measured_s, 1, delta=0.03
                )


class Csv(CalibrateTest):
    def test_spellings(self) -> None:
        def rows(header: str, row: Callable[[int, float], str]) -> str:
            return "\n".join([header, *(row(size, line_us(size)) for size in SIZES)])

        plain = table(line_us)
        for name, content in {
            "semicolons": plain.replace(",", ";").replace(".", ","),
            "titles": f"Cluster A\n\n{plain}\n# done\nCluster A\n{plain}",
            "units in headings": rows(
                "Op\tWorld Size\tSize (MiB)\tmin (ms)\tavgLatency [ms]\tbusbw GB/s",
                lambda size, us: f"AllReduce\t4\t{size / 2**20}\t1\t{us / 1e3}\t9",
            ),
            "units in cells": rows(
                "collective,nodes,gpus_per_node,size,time",
                lambda size, us: f"all-reduce,1,4,{size // 1024}KiB,{us} \u00b5s",
            ),
            "thousands": rows(
                "collective,ranks,bytes,time_us",
                lambda size, us: f'all_reduce,4,"{size:,}","{us:,.3f}"',
            ),
        }.items():
            with self.subTest(name):
                self.assert_reads_the_line(content)

    def test_parameters_say_what_the_file_leaves_open(self) -> None:
        content = "n,took\n" + "".join(f"{size},{line_us(size) / 1e3}\n" for size in SIZES)
        path = self.write("t", content)
        flags = ["-psize-column=n", "-ptime-column=took"]
        self.refusal("calibrate", path, cause="no header", remedy="time-column")
        for flag in ("time-unit=ms", "collective=all-reduce", "gpus=4"):
            self.refusal("calibrate", path, *flags, cause="", remedy="-p " + flag.split("=")[0])
            flags.append("-p" + flag)
        self.assert_reads_the_line(content, *flags)

    def test_a_row_without_a_time_is_left_out_with_a_note(self) -> None:
        report = self.assert_reads_the_line(table(line_us) + "all_reduce,4,77,NaN\n")
        self.assertIn(":23: the row has no time", report["notes"][0])

    def test_bad_rows_are_located_and_nothing_is_written(self) -> None:
        for row, column, cause in (
            ("all_reduce,4,8,fast", 16, "not a time"),
            ("all_reduce,4,8,-3", None, "cannot take"),
            ("all_reduce,4,-8,3", 14, "not a size"),
            ("all_reduce,0,8,3", 12, "not a count of GPUs"),
            ("shuffle,4,8,3", 1, "not a collective"),
            ("all_reduce,4,8,3,5", 18, "has 5 cells"),
            ('all_reduce,4,8,"3', 16, "never closed"),
        ):
            with self.subTest(row):
                path = self.write("t.csv", f"{table(line_us)}{row}\n")
                error = self.refusal("calibrate", path, "-o", "out.yaml", cause=cause)
                self.assertEqual((error["line"], error["column"]), (23, column))
        self.assertFalse((self.folder / "out.yaml").exists())

    def test_what_is_ambiguous_is_refused(self) -> None:
        for content, cause in (
            ("bytes,warm_us,cold_us\n8,1,2\n", "same thing"),
            ("bytes;time_us\n8;1.234\n64;2.500\n", "could be 1.234 or 1234"),
            ("bytes,time_us\n", "no timings"),
            ("", "no header"),
        ):
            with self.subTest(content):
                path = self.write("all_reduce.csv", content)
                self.refusal("calibrate", path, "-pgpus=2", cause=cause)

    def test_usage(self) -> None:
        path = self.write("t.yaml", table(line_us))
        self.refusal("calibrate", cause="needs measurements")
        self.refusal("calibrate", path, "-o", path, cause="overwrite an input")
        self.refusal("calibrate", path, "-o", "out.csv", cause="does not end in .yaml")
        self.refusal("calibrate", path, "-pgpu=2", cause="no parameter", remedy="mean 'gpus'")
        self.refusal("calibrate", path, "-psegments=9", cause="at most 8")


@needs_shared
class Accuracy(CalibrateTest):
    def test_sim_estimates_gpu_counts_that_the_fit_did_not_see(self) -> None:
        with VIDUR.open(newline="") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: int(row["size"]))
        by_gpus = {n: [row for row in rows if row["num_workers"] == str(n)] for n in (2, 4, 8)}
        for seen, seen_rows in by_gpus.items():
            with (self.folder / "seen.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(seen_rows)
            self.calibrate("seen.csv")
            line = f"| {seen} GPUs |"
            for gpus, own in by_gpus.items():
                times = self.predict(gpus, [int(row["size"]) for row in own[::10]])
                error = statistics.mean(
                    abs(1e3 * time_s / float(row["time_stats.all_reduce.mean"]) - 1)
                    for time_s, row in zip(times, own[::10])
                )
                line += " |" if gpus == seen else f" {error:.0%} |"
            manual = (ROOT / "docs" / "calibration.md").read_text()
            self.assertTrue(line in manual, f"the manual lacks {line}")

    def test_sim_predicts_the_rows_that_the_fit_did_not_see(self) -> None:
        with VIDUR.open(newline="") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: int(row["size"]))
        by_gpus = {n: [row for row in rows if row["num_workers"] == str(n)] for n in (2, 4, 8)}
        with (self.folder / "seen.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(row for own in by_gpus.values() for row in own[::10])
        fits = self.calibrate("seen.csv")["fits"]
        manual = (ROOT / "docs" / "calibration.md").read_text()
        for fit, (gpus, limit) in zip(fits, ((2, 0.10), (4, 0.05), (8, 0.05))):
            unseen = [row for i, row in enumerate(by_gpus[gpus]) if i % 10]
            measured = [float(row["time_stats.all_reduce.mean"]) / 1e3 for row in unseen]
            predicted = self.predict(gpus, [int(row["size"]) for row in unseen])
            errors = sorted(abs(guess / time - 1) for guess, time in zip(predicted, measured))
            figures = (statistics.mean(errors), statistics.median(errors), errors[-1])
            with self.subTest(gpus):
                self.assertEqual((fit["gpus"], fit["timings"], len(errors)), (gpus, 100, 894))
                self.assertLessEqual(fit["segments"], 8)
                self.assertLess(statistics.mean(errors), limit)
                shown = " | ".join(f"{figure:.1%}" for figure in figures)
                misses = sum(error > 0.1 for error in errors)
                row = f"| {gpus} | {fit['segments']} | {shown} | {misses} |"
                self.assertTrue(row in manual, f"the manual lacks {row}")


if __name__ == "__main__":
    unittest.main()
