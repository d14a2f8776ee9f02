"""`gpu` under a real mpirun, with a process for each rank."""

import shutil
import unittest
from collections.abc import Mapping, Sequence
from pathlib import Path

from hardware_support import (
    IMPATIENT,
    ON_STAND_IN,
    ONCE,
    PROTOCOLS,
    HardwareTest,
    main,
    needs_hardware,
    needs_stand_in,
    precompile,
    settings,
)
from support import ROOT, TOOL, Argument, Json, kinds, line_of, rank_for_each
from traces import assert_complete, assert_well_formed, read_trace

HAS_MPI = bool(shutil.which("mpirun")) and (TOOL.parent / "crosstalk-gpu-mpi.so").exists()
APART, FAULTS, HOST_FAULTS, MESSAGES = (
    PROTOCOLS / f"{name}.c" for name in ("apart", "faults", "host_faults", "messages")
)
STREAM_MPI, PS_MERGE = (ROOT / "protocols" / f"{name}.c" for name in ("stream_mpi", "ps_merge"))
SOME = ONCE if ON_STAND_IN else ("--runs", "20")
APART_VARIANTS = ("leftovers", "long-message", "equal-sizes", "peer-store", "host-put")
ARRIVAL_ORDER = settings(variant="arrival-order", ranks=4)


def setUpModule() -> None:
    builds = [(path, list[str]()) for path in (MESSAGES, STREAM_MPI, PS_MERGE)]
    builds += [(APART, settings(variant=name)) for name in APART_VARIANTS]
    builds += [(STREAM_MPI, settings(variant="no-sync")), (PS_MERGE, ARRIVAL_ORDER)]
    builds += [(PS_MERGE, settings(variant="early-reply"))]
    precompile(builds)


@unittest.skipIf(ON_STAND_IN and not HAS_MPI, "there is no MPI")
class ProcessesTest(HardwareTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["ASAN_OPTIONS"] += ":detect_leaks=0"  # Open MPI's own
        # These spare each start a search for networks, and each end a pause.
        self.environment["OMPI_MCA_pml"] = "ob1"
        self.environment["OMPI_MCA_btl"] = "self,vader"
        self.environment["OMPI_MCA_odls_base_sigkill_timeout"] = "0"

    def launch(self, *commands: Sequence[Argument]) -> Json:
        """One process for each command. There must be one report, which the exit code fits."""
        return self.parse(self.execute(rank_for_each(*commands)))

    def job(self, verdict: str, count: int, *arguments: Argument) -> Json:
        command: list[Argument] = [TOOL, "--json", "gpu", *arguments]
        report = self.launch(*count * [command])
        self.assertEqual(report["verdict"], verdict, report)
        return report

    def pair(self, second: Mapping[str, str], *arguments: Argument) -> Json:
        """Two processes, of which only the second has these variables."""
        command: list[Argument] = [TOOL, "--json", "gpu", *arguments]
        variables = [f"{name}={value}" for name, value in second.items()]
        return self.launch(command, ["env", *variables, *command])

    def hazard(self, kind: str, count: int, *arguments: Argument) -> Json:
        report = self.job("hazard", count, *arguments)
        self.assertEqual(kinds(report), [kind], report)
        hazard: Json = report["hazards"][0]
        return hazard


class RunsTest(ProcessesTest):
    def passes_apart(self, path: Path, count: int, *arguments: Argument) -> Json:
        report = self.job("no-hazard-seen", count, path, *arguments, "-o", "run.jsonl")
        self.assertEqual((report["processes"], report["failed_runs"]), (count, 0))
        self.assertEqual(report["disagreements"], 0)
        self.assertIn("MPI", report["mpi"])
        _, events = read_trace(self.folder / "run.jsonl")
        assert_complete(self, events)
        self.assertEqual({event["rank"] for event in events}, set(range(count)))
        self.expect("no-hazard-seen", "check", "run.jsonl", "--protocol", path)
        return report

    def test_every_message_and_collective_on_gpus_taken_in_turn(self) -> None:
        self.environment.update(STAND_IN_GPUS="2", STAND_IN_PEERS="01")
        report = self.passes_apart(MESSAGES, 3, *SOME)
        if ON_STAND_IN:
            self.assertEqual(report["device"], "CPU stand-in (GPUs 0, 1)")

    def test_waiting_for_a_time_slice_is_no_hang(self) -> None:
        self.environment["STAND_IN_SHARERS"] = "10"
        self.passes_apart(STREAM_MPI, 2, *SOME, "--timeout", "10s")

    def test_the_parameter_server(self) -> None:
        self.passes_apart(PS_MERGE, 4, *SOME)

    def test_a_send_without_a_sync_carries_stale_data(self) -> None:
        # A long delay makes the producer late however slow the machine is.
        delays = ("--runs", "12", "--max-delay", "50ms") if ON_STAND_IN else ("--runs", "50")
        broken = (*settings(variant="no-sync"), *delays, "-o", "run.jsonl")
        failure = self.hazard("assertion", 2, STREAM_MPI, *broken)["accesses"][0]
        self.assertEqual(failure["line"], line_of(STREAM_MPI, "ct_assert(incoming"))
        check = self.expect("hazard", "check", "run.jsonl", "--protocol", STREAM_MPI)
        self.assertIn("stale-read", kinds(check))

    @needs_hardware
    def test_the_parameter_servers_bugs_do_harm(self) -> None:
        self.hazard("nondeterminism", 4, PS_MERGE, *ARRIVAL_ORDER, "--runs", "40")
        self.hazard("assertion", 4, PS_MERGE, *settings(variant="early-reply"), "--runs", "40")

    def test_a_hang_names_every_process_and_leaves_nothing_for_the_next_run(self) -> None:
        arguments = (
            APART,
            "-p",
            "variant=leftovers",
            "--runs",
            "2",
            "--max-delay",
            "0",
            *IMPATIENT,
            "-o",
            "run.jsonl",
        )
        report = self.job("hazard", 2, *arguments)
        self.assertEqual(kinds(report), ["deadlock"], report)
        self.assertEqual(report["failed_runs"], 2)
        barrier, receive = (line_of(APART, f"/* {n} */") for n in ("lone-barrier", "leftovers"))
        waiting = [(moment["rank"], moment["line"]) for moment in report["hazards"][0]["accesses"]]
        self.assertEqual(waiting, [(1, barrier), (0, receive), (1, receive)])
        assert_well_formed(self, read_trace(self.folder / "run.jsonl")[1])

    def test_a_hung_stream_reads_as_it_does_in_one_process(self) -> None:
        arguments = (HOST_FAULTS, "-p", "variant=stream-value", *ONCE, *IMPATIENT)
        apart = self.hazard("deadlock", 2, *arguments)["accesses"]
        self.assertCountEqual(apart, self.fails("deadlock", *arguments)["accesses"])

    def test_calls_that_disagree(self) -> None:
        words = {"long-message": "131072 bytes meets a receive of 4", "equal-sizes": "all_gather"}
        for variant, text in words.items():
            with self.subTest(variant):
                hazard = self.hazard("mismatch", 2, APART, *settings(variant=variant), *SOME)
                self.assertIn(text, hazard["summary"])
                self.assertEqual({moment["rank"] for moment in hazard["accesses"]}, {0, 1})
                self.assertEqual(hazard["accesses"][1]["line"], line_of(APART, f"/* {variant} */"))


class RefusalsTest(ProcessesTest):
    def test_another_processs_memory_is_out_of_reach(self) -> None:
        for variant, call in (("peer-store", "ct_peer"), ("host-put", "ct_put")):
            with self.subTest(variant):
                error = self.job("error", 2, APART, *settings(variant=variant))["error"]
                self.assertIn(f"{call} on rank 1 needs another rank's memory", error["cause"])
                self.assertEqual(error["line"], line_of(APART, f"/* {variant} */"))
        self.assertIn("without mpirun", self.job("error", 2, "finish-counter")["error"]["remedy"])

    def test_ranks_must_be_as_many_as_processes(self) -> None:
        error = self.job("error", 3, "stream-mpi")["error"]
        self.assertIn("2 ranks, but there are 3 processes", error["cause"])
        self.assertIn("-p ranks=3", error["remedy"])

    def test_a_counterexample_is_not_steered(self) -> None:
        self.expect("hazard", "check", "stream-mpi", "-p", "variant=no-sync", "-o", "run.jsonl")
        self.assertIn("across processes", self.job("error", 2, "run.jsonl")["error"]["cause"])

    def test_all_must_run_the_same(self) -> None:
        command = (TOOL, "--json", "gpu", STREAM_MPI)
        report = self.launch(command, (*command, "-p", "variant=no-sync"))
        self.assertRegex(report["error"]["cause"], "rank 1: .* differ from rank 0's")

    def test_a_mistake_that_all_make_is_reported_once(self) -> None:
        self.assertIn(
            "colour", self.job("error", 2, "stream-mpi", "-p", "colour=1")["error"]["cause"]
        )

    def test_a_process_without_a_gpu_ends_all(self) -> None:
        report = self.pair({"CUDA_VISIBLE_DEVICES": "", "STAND_IN_GPUS": "0"}, STREAM_MPI)
        self.assertEqual(report["verdict"], "unavailable")
        self.assertIn("rank 1: there is no usable GPU", report["error"]["cause"])

    @needs_stand_in
    def test_a_failure_in_the_middle_of_a_run_ends_all(self) -> None:
        # Warming up takes 638 launches.
        report = self.pair({"STAND_IN_FAIL": "cuLaunchKernel:641"}, STREAM_MPI)
        self.assertRegex(report["error"]["cause"], "rank 1: cuLaunchKernel failed")

    def test_a_kernels_crash_is_reported_once(self) -> None:
        """It takes the stand-in's whole process down, and only a real GPU's context."""
        arguments = (FAULTS, "-p", "variant=kernel-crash", *ONCE)
        if ON_STAND_IN:
            self.environment["ASAN_OPTIONS"] += ":handle_segv=0"
            self.assertIn("died", self.job("error", 2, *arguments)["error"]["cause"])
        else:
            self.assertIn("crashed", self.hazard("misuse", 2, *arguments)["summary"])


if __name__ == "__main__":
    main()
