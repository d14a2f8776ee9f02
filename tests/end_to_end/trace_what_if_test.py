"""What-ifs on a job's traces, held against arithmetic and against the job run again."""

import csv
import statistics
import unittest
from pathlib import Path

from replay_test import DLRM, MS, ReplayTest
from shared_traces import PUBLIC, RECORDINGS, SAMPLES, needs_shared
from support import Argument, Json
from synthetic_jobs import NETWORK, Conditions, Job, data_parallel_job, random_job

US = 1e-6
FLAT = ("--platform", "flat")
MEAN = "time_stats.all_reduce.mean"
DDP = SAMPLES / "ddp-2"


def flags(*changes: str) -> list[str]:
    return [f"--what-if={change}" for change in changes]


class WhatIfTest(ReplayTest):
    def saved(self, job: Job) -> Path:
        return job.write(self.folder / f"job{len(list(self.folder.iterdir()))}")

    def what_if(self, traces: Path, *changes: str, more: tuple[Argument, ...] = ()) -> Json:
        return self.replay(traces, *flags(*changes), *more)

    def one_all_reduce(self, ranks: int, size: int) -> Path:
        job = Job([0] * ranks, Conditions())
        job.ring("allreduce", size)
        return self.saved(job)


class Work(WhatIfTest):
    def test_they_predict_the_job_run_again(self) -> None:
        changes = {
            ("rank=1:0.4x",): Conditions(rank_speeds={1: 0.4}),
            ("kernel=Atten:0.25x",): Conditions(kernel_speeds={"attention": 0.25}),
            ("link=0:0.3x",): Conditions(link_speeds={0: 0.3}),
            ("compute=3x", "kernel=gemm:0.5x", "rank=0:0.5x", "bandwidth=2x", "link=1:0.25x"): (
                Conditions(2, 3, {}, {0: 0.5}, {1: 0.25}, {"gemm": 0.5})
            ),
        }

        def predicts(seed: int) -> None:
            folder = random_job(seed, Conditions(), True).write(self.folder / str(seed))
            for change, conditions in changes.items():
                truth = random_job(seed, conditions, True).time_s()
                predicted = self.what_if(folder, *change)["time_s"]
                self.assertAlmostEqual(predicted, truth, delta=0.02 * truth, msg=change)

        self.for_each(range(4), predicts)

    def test_a_kernel_is_delayed_each_time_it_runs(self) -> None:
        job = Job([0, 0], Conditions())
        for name in ("gemm", "softmax", "gemm"):
            job.compute([1000, 1000], name)
        report = self.what_if(self.saved(job), "delay=gemm@1:2ms")
        ends_ms = [round(rank["end_s"] / MS, 2) for rank in report["per_rank"]]
        self.assertEqual(ends_ms, [3, 7])

    def test_jitter_is_seeded_and_bounded(self) -> None:
        job = Job([0], Conditions())
        job.compute([1000])
        folder = self.saved(job)
        times = [self.what_if(folder, f"jitter=10%:{seed}")["time_s"] for seed in range(6)]
        self.assertEqual(len(set(times)), 6)
        self.assertTrue(all(0.9 * MS <= time <= 1.1 * MS for time in times), times)
        self.assertEqual(self.what_if(folder, "jitter=10%:3")["time_s"], times[3])
        self.assertNotIn(self.what_if(folder, "jitter=10%", more=("--seed", "9"))["time_s"], times)


class Network(WhatIfTest):
    def test_the_latency_of_recorded_transfers(self) -> None:
        """The small transfer shows a latency of 10 us. A tree over four ranks has 2 * 2 hops."""
        job = Job([0] * 4, Conditions())
        job.all_reduce(10)
        job.all_reduce(1000)
        folder = self.saved(job)
        for change, added_us in {"latency=11x": 2 * 100, "latency=+50us": 2 * 4 * 50}.items():
            report = self.what_if(folder, change)
            self.assert_near(report["time_s"] - report["baseline_time_s"], added_us * US, 0.02)

    def test_a_link_slows_only_the_groups_of_its_rank(self) -> None:
        job = Job([0] * 4, Conditions())
        job.all_reduce(2000, [0, 1])
        job.all_reduce(2000, [2, 3])
        folder = self.saved(job)
        (folder / "rank3.json").unlink()
        ends_s = [rank["end_s"] for rank in self.what_if(folder, "link=3:0.5x")["per_rank"]]
        self.assertEqual([round(end / MS, 1) for end in ends_s], [2, 2, 4])

    def test_on_a_platform_the_baseline_is_there_too(self) -> None:
        folder = self.one_all_reduce(8, 80_000_000)
        latency_s, flow_s = 14 * 4 * US, 14 * 10e6 / 50e9
        tree_s = 2 * (3 * 4 * US + 80e6 / 50e9)
        for change, time_s in {
            "bandwidth=0.5x": latency_s + 2 * flow_s,
            "platform.nic.bandwidth=100GB/s": latency_s + flow_s / 2,
            "latency=3x": 3 * latency_s + flow_s,
            "latency=+6us": latency_s + 14 * 6 * US + flow_s,
            "link=5:0.25x": latency_s + 4 * flow_s,
            "algorithm=direct": 2 * 4 * US + flow_s,
            "algorithm=tree": tree_s,
        }.items():
            with self.subTest(change):
                report = self.what_if(folder, change, more=FLAT)
                self.assert_near(report["baseline_time_s"], latency_s + flow_s, 1e-4)
                self.assert_near(report["time_s"], time_s, 1e-4)

    def test_another_platform_is_held_against_the_recording(self) -> None:
        job = Job([0] * 4, Conditions())
        job.all_reduce(25000)
        report = self.what_if(self.saved(job), "platform=flat")
        self.assert_near(report["baseline_time_s"], 25 * MS, 1e-6)
        self.assert_near(report["time_s"], 6 * (4 * US + 100e6 / 4 / 50e9), 1e-6)

    def test_an_algorithm_is_not_held_against_the_recording(self) -> None:
        report = self.what_if(DDP, "algorithm=ring")
        self.assertEqual(
            report["baseline_time_s"], self.replay(DDP, "--platform=dgx-h100")["time_s"]
        )
        self.assertEqual(report["recorded_step_time_s"], self.replay(DDP)["recorded_step_time_s"])
        self.assert_assumes(report, "baseline is timed on the platform dgx-h100 too")

    def test_groups_share_an_oversubscribed_spine(self) -> None:
        """Both pairs cross between two leaves, whose uplinks carry one NIC's worth."""
        job = Job([0] * 4, Conditions())
        job.all_reduce(25000, [0, 2], NETWORK)
        job.all_reduce(25000, [1, 3], NETWORK)
        folder = self.saved(job)
        tree = "base: flat\nnetwork: {shape: fat-tree, nodes_per_leaf: 2, spine_latency: 0s}\n"
        more = ("--platform", self.write("tree.yaml", tree))
        report = self.what_if(folder, "platform.network.oversubscription=2", more=more)
        self.assert_near(report["baseline_time_s"], 8 * US + 2 * MS, 1e-4)
        self.assert_near(report["time_s"], 8 * US + 4 * MS, 1e-4)
        slowed = self.what_if(folder, "link=leaf1:0.25x", more=more)
        self.assert_near(slowed["time_s"], 8 * US + 8 * MS, 1e-4)

    def test_a_hot_expert_shows_as_incast(self) -> None:
        """Every rank sends the same in all, but only to rank 2."""
        job = Job([0] * 4, Conditions())
        job.all_to_all([[0, 0, 10_000_000, 0]] * 4, 1000)
        folder = self.saved(job)
        for traces in (folder, folder / "rank2.json"):
            self.assert_near(self.replay(traces, *FLAT)["time_s"], 12 * US + 30e6 / 50e9, 1e-4)

    def test_a_change_that_no_traffic_meets_is_noted(self) -> None:
        for change in ("link=nic1:0.1x", "platform.nic.bandwidth=1Gbps"):
            self.assertIn("changes nothing", " ".join(self.what_if(DDP, change)["notes"]))
            self.assertEqual(self.what_if(DDP, change, "ranks=16")["notes"], [])
        self.refusal("sim", DDP, *flags("platform.costs.launch=1ms"), cause="a protocol's steps")

    def test_untraced_members_count(self) -> None:
        folder = self.one_all_reduce(8, 80_000_000)
        alone = self.replay(folder / "rank5.json", *FLAT)
        self.assert_near(alone["time_s"], 14 * (4 * US + 10e6 / 50e9), 1e-4)


class Scaling(WhatIfTest):
    def test_it_predicts_the_job_run_on_more_ranks(self) -> None:
        cases = [
            (32, (), Conditions()),
            (3, (), Conditions()),
            (16, ("rank=13:0.5x",), Conditions(rank_speeds={13: 0.5})),
            (16, ("rank=1:4x", "delay=8:3ms"), Conditions(rank_speeds={1: 4}, delays_us={8: 3000})),
            (8, ("compute=5x",), Conditions(compute=5)),
        ]

        def predicts(is_sharded: bool) -> None:
            job = data_parallel_job(4, Conditions(), is_sharded)
            folder = job.write(self.folder / str(is_sharded))
            for ranks, changes, conditions in cases:
                truth = data_parallel_job(ranks, conditions, is_sharded).time_s()
                report = self.what_if(folder, f"ranks={ranks}", *changes, more=FLAT)
                self.assertAlmostEqual(report["time_s"], truth, delta=0.005 * truth, msg=changes)
                self.assert_near(report["baseline_time_s"], job.time_s(), 0.005)
                self.assertEqual([rank["rank"] for rank in report["per_rank"]], [*range(ranks)])

        self.for_each([False, True], predicts)

    def test_one_ranks_file_scales_to_a_ring_of_any_size(self) -> None:
        job = Job([0, 0], Conditions())
        for _ in range(2):
            job.ring("allreduce", 1 << 30)
        only = self.saved(job) / "rank1.json"
        for ranks in (256, 60000):
            report = self.what_if(only, f"ranks={ranks}", more=FLAT)
            ring_s = 2 * (ranks - 1) * (4 * US + (1 << 30) / ranks / 50e9)
            self.assert_near(report["time_s"], 2 * ring_s, 1e-4)
        self.assert_assumes(report, "timed as if alone")

    def test_all_pairs_of_the_most_ranks(self) -> None:
        folder = self.one_all_reduce(2, 80_000_000)
        report = self.what_if(folder, "ranks=65536", "algorithm=direct", more=FLAT)
        self.assert_near(report["time_s"], 2 * (4 * US + 80e6 / 50e9), 1e-4)

    def test_collectives_on_two_streams_share_the_links_at_any_size(self) -> None:
        job = Job([0, 0], Conditions())
        for stream in (NETWORK, NETWORK + 1):
            job.all_reduce(250000, stream=stream)
        report = self.what_if(self.saved(job), "ranks=100", more=FLAT)
        self.assert_near(report["time_s"], 198 * (4 * US + 2 * 1e9 / 100 / 50e9), 1e-3)

    def test_ranks_that_stand_in_give_what_all_copies_give(self) -> None:
        few, every = (self.what_if(DDP, "ranks=24", *more) for more in ((), ("jitter=0.00001%",)))
        for key in ("time_s", "step_time_s", "compute_s", "exposed_communication_s"):
            self.assert_near(few[key], every[key], 1e-5)
        self.assertEqual(few["scaled_ranks"], 24)
        self.assert_assumes(few, "taken to be data-parallel")

    def test_jitter_costs_what_the_slowest_of_many_does(self) -> None:
        """The largest of n uniform numbers from -1 to 1 is (n - 1) / (n + 1) on average."""
        job = Job([0, 0], Conditions())
        for _ in range(100):
            job.compute([10000, 10000])
            job.ring("allreduce", 4)
            job.wait()
        folder = self.saved(job)
        for ranks in (3, 31):
            steady, shaken = (
                self.what_if(folder, f"ranks={ranks}", *more, more=FLAT)["time_s"]
                for more in ((), ("jitter=20%",))
            )
            self.assertAlmostEqual(shaken - steady, 0.2 * (ranks - 1) / (ranks + 1), delta=0.025)

    def test_a_collective_of_one_rank_stays_one(self) -> None:
        job = Job([0, 0], Conditions())
        job.ring("allreduce", 4)
        job.wait()
        job.compute([1000, 1000])
        for rank in (0, 1):
            job.all_reduce(1, [rank])
        report = self.what_if(self.saved(job), "ranks=6", "rank=4:0.5x", more=FLAT)
        ends_ms = [round(rank["end_s"] / MS, 2) for rank in report["per_rank"]]
        self.assertEqual(ends_ms, [1.04, 1.04, 1.04, 1.04, 2.04, 1.04])

    def test_a_slow_copy_is_the_straggler(self) -> None:
        folder = self.saved(data_parallel_job(2, Conditions()))
        self.assertEqual(self.what_if(folder, "ranks=64", "rank=40:0.5x")["straggler_rank"], 40)

    def test_recorded_ddp_and_fsdp_scale(self) -> None:
        for traces in (DDP, RECORDINGS / "straggler-2.tar.gz", DDP / "nccl.rank0.log"):
            same, more = (self.what_if(traces, f"ranks={ranks}", more=FLAT) for ranks in (2, 128))
            self.assert_near(same["step_time_s"], same["baseline_step_time_s"], 1e-6)
            self.assertGreater(more["step_time_s"], same["step_time_s"])


class Refusals(WhatIfTest):
    def refuses(self, traces: Path, *changes: str, cause: str, remedy: str = "") -> None:
        self.refusal("replay", traces, *flags(*changes), cause=cause, remedy=remedy)

    def test_a_job_that_is_not_data_parallel(self) -> None:
        hybrid = Job([0] * 4, Conditions())
        hybrid.all_reduce(100)
        hybrid.all_reduce(100, [0, 1])
        lonely = Job([0], Conditions())
        lonely.compute([100])
        for traces, cause in {
            SAMPLES / "pipeline-3": "as in a pipeline",
            SAMPLES / "moe-4": "has an all_to_all",
            self.saved(hybrid): "among 2 of the 4 ranks",
            self.saved(lonely): "no all-reduce or reduce-scatter",
        }.items():
            self.refuses(traces, "ranks=64", cause=cause, remedy="DDP or FSDP")

    def test_a_change_with_nothing_to_act_on(self) -> None:
        lonely = Job([0], Conditions())
        lonely.compute([100])
        self.refuses(self.saved(lonely), "latency=2x", cause="no collective or message")
        for traces, change in (
            (self.saved(lonely), "bandwidth=2x"),
            (DDP / "nccl.rank0.log", "compute=2x"),
        ):
            self.assertIn("changes nothing", " ".join(self.what_if(traces, change)["notes"]))
        self.refuses(SAMPLES / "pipeline-3", "algorithm=tree", cause="so no algorithm applies")
        sharded = self.saved(data_parallel_job(2, Conditions(), is_sharded=True))
        self.refuses(sharded, "algorithm=tree", cause="'tree' can carry out", remedy="have tree")
        for change in ("jitter=5%", "rank=0:2x"):
            self.refuses(DDP / "nccl.rank0.log", change, cause="shows no compute")
        self.refuses(DDP, "kernel=nothing:2x", cause="'nothing' in its name")
        self.refuses(DDP, "kernel=nccl:2x", cause="no kernel that computes", remedy="bandwidth")
        self.refuses(DDP, "delay=nothing:2ms", cause="no kernel to delay")
        self.refuses(DDP, "delay=train.py:40:2ms", cause="cannot be delayed at a line")
        self.refuses(DDP, "link=2:0.5x", cause="rank 2, which does not exist")
        self.refuses(DDP, "link=nowhere:0.5x", cause="nowhere")
        self.refuses(DDP, "ranks=8", "rank=8:0.5x", cause="rank 8, which does not exist")

    def test_too_many_ranks_that_differ(self) -> None:
        self.refuses(DDP, "ranks=65536", "jitter=1%", cause="at most", remedy="--step")


@needs_shared
class Measurements(WhatIfTest):
    def test_public_jobs_that_cannot_take_a_change(self) -> None:
        nsight = PUBLIC / "nsys" / "alltoall-2gpu.sqlite.gz"
        self.refusal("replay", DLRM, *flags("ranks=64"), cause="not data-parallel")
        self.refusal("replay", nsight, *flags("algorithm=tree"), cause="no sizes")
        self.assertIn("changes nothing", " ".join(self.replay(nsight, *FLAT)["notes"]))

    def test_a_scaled_job_takes_the_times_measured_on_more_gpus(self) -> None:
        """The platform is fitted to every tenth size, and the job uses others."""
        with (PUBLIC / "collective-timings" / "h100-dgx-allreduce.csv").open() as file:
            reader = csv.DictReader(file)
            rows = sorted(reader, key=lambda row: (int(row["num_workers"]), int(row["size"])))
        with (self.folder / "tenth.csv").open("w") as file:
            writer = csv.DictWriter(file, [*rows[0]])
            writer.writeheader()
            writer.writerows(row for number, row in enumerate(rows) if number % 994 % 10 == 0)
        self.assertEqual(self.tool("calibrate", "tenth.csv", "-o", "fit.yaml").code, 0)
        for gpus in (4, 8):
            unseen = [row for row in rows if int(row["num_workers"]) == gpus][5::10]
            job = Job([0, 0], Conditions())
            for row in unseen:
                job.ring("allreduce", int(row["size"]))
            report = self.what_if(self.saved(job), f"ranks={gpus}", more=("--platform", "fit.yaml"))
            mean_s = statistics.mean(float(row[MEAN]) * MS for row in unseen)
            self.assert_near(report["exposed_communication_s"] / len(unseen), mean_s, 0.05)


if __name__ == "__main__":
    unittest.main()
