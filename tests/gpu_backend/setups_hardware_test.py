"""Several GPUs, the limits of one, a failing driver, and compute-sanitizer."""

import json
import os
import re
import shutil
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
from support import FINISH_COUNTER, ROOT, TOOL, Argument, Json, line_of

CUDA, FAULTS, HOST_COUNTER, LOAD, MESSAGES, NETWORK, REMOTE = (
    PROTOCOLS / f"{name}.c"
    for name in ("cuda", "faults", "host_counter", "load", "messages", "network", "remote")
)
STREAM_MPI = ROOT / "protocols" / "stream_mpi.c"
SOME = ONCE if ON_STAND_IN else ("--runs", "20")
TOO_WIDE = settings(ranks=1, blocks=300, warps=32)
PATIENT = ("--timeout", "20s")


def setUpModule() -> None:
    plain = (CUDA, FINISH_COUNTER, HOST_COUNTER, MESSAGES, NETWORK, REMOTE, STREAM_MPI)
    broken = [(FAULTS, settings(variant=name)) for name in ("lost-signal", "kernel-crash")]
    precompile([(path, list[str]()) for path in plain] + broken + [(LOAD, TOO_WIDE)])


class SeveralGpusTest(HardwareTest):
    """With one real GPU, it is listed twice."""

    def setUp(self) -> None:
        super().setUp()
        self.environment.update(
            {"STAND_IN_GPUS": "2"} if ON_STAND_IN else {"CROSSTALK_GPUS": "0,0"}
        )

    def test_ranks_reach_each_other(self) -> None:
        for path in (FINISH_COUNTER, REMOTE, MESSAGES):
            with self.subTest(path.name):
                self.passes_and_checks(path, *SOME)

    def test_a_hang_is_seen_on_each_gpu_and_their_clocks_agree(self) -> None:
        arguments = (FAULTS, "-p", "variant=lost-signal", *ONCE, *IMPATIENT)
        report, events = self.run_traced("hazard", *arguments)
        self.assertRegex(report["device"], r" \(GPUs 0, [01]\)$")
        wait = line_of(FAULTS, "/* lost-signal */")
        waiting = [moment for moment in report["hazards"][0]["accesses"] if moment["line"] == wait]
        self.assertEqual([moment["rank"] for moment in waiting], [0, 1])
        # The stand-in's clocks are hours apart.
        for event in events:
            self.assertTrue(0 < event["time_s"] < 1000 or event["agent"] == "host", event)

    def test_a_device_can_be_listed_twice(self) -> None:
        self.environment["CROSSTALK_GPUS"] = "0,0"
        self.passes(HOST_COUNTER, *ONCE)

    @needs_stand_in
    def test_atomics_of_two_gpus_on_the_host_are_refused(self) -> None:
        error = self.refusal(
            "gpu", HOST_COUNTER, cause="one word of total", remedy="CROSSTALK_GPUS"
        )
        self.assertEqual(error["line"], line_of(HOST_COUNTER, "ct_add"))


class ChoiceTest(HardwareTest):
    def chosen(self, **variables: str) -> tuple[str, str]:
        """What three ranks run on, and the notes."""
        report = self.parse(self.execute([TOOL, "--json", "gpu", MESSAGES, *ONCE], variables))
        self.assertEqual(report["verdict"], "no-hazard-seen", report)
        return report["device"].removeprefix("CPU stand-in"), " ".join(report["notes"])

    @needs_stand_in
    def test_the_largest_set_of_peers_is_used(self) -> None:
        device, notes = self.chosen(STAND_IN_GPUS="4")
        self.assertEqual(device, " (GPUs 0, 1, 2)")
        self.assertNotIn("Not used", notes)
        device, notes = self.chosen(STAND_IN_GPUS="4", STAND_IN_PEERS="0121")
        self.assertEqual(device, " (GPUs 1, 3)")
        self.assertIn("GPU 0 (CPU stand-in) has no peer access with GPU 1", notes)
        device, notes = self.chosen(STAND_IN_GPUS="2", STAND_IN_PCIE="1")
        self.assertEqual(device, "")
        self.assertIn("GPU 1 (CPU stand-in) has no native peer atomics with GPU 0", notes)

    def test_a_bad_list_is_refused(self) -> None:
        causes = {"0,": "not a list", "-1": "not a list", "0 1": "not a list", "99": "names GPU 99"}
        for wish, cause in {**causes, ",".join(17 * "0"): "more than 16"}.items():
            with self.subTest(wish):
                self.environment["CROSSTALK_GPUS"] = wish
                self.refusal("gpu", STREAM_MPI, cause=cause, remedy="CROSSTALK_GPUS=0,1")


class LimitsTest(HardwareTest):
    def test_a_launch_beyond_occupancy_is_refused_with_the_numbers(self) -> None:
        self.environment["STAND_IN_SMALL"] = "1"
        arguments: tuple[Argument, ...] = (LOAD, *TOO_WIDE, *ONCE, "--timeout", "5s")
        error = self.refusal("gpu", *arguments, cause="has 300 blocks of 32 warps")
        self.assertRegex(error["cause"], r"the GPU holds \d+ such blocks$")

    def test_a_wide_launch_that_starts_late_is_not_refused(self) -> None:
        self.environment.update(STAND_IN_LATE="1", STAND_IN_SMALL="1")
        self.expect("no-hazard-seen", "gpu", LOAD, *TOO_WIDE, "-p", "meet=0", *ONCE, *PATIENT)

    @needs_stand_in
    def test_a_long_copy_is_not_taken_for_work_held_back(self) -> None:
        self.environment["STAND_IN_LATE"] = "1000"
        timed = ("--timed", "--runs", "1", "--payload", "8x", *PATIENT)
        report = self.expect("no-hazard-seen", "gpu", PROTOCOLS / "payloads.c", *timed)
        # A busy machine may cost an attempt or two. Impatience would cost 32.
        repeats = re.findall(r"held work back: (\d+)", " ".join(report["notes"]))
        self.assertLess(sum(map(int, repeats)), 32)

    @needs_stand_in
    def test_a_failing_call_is_an_error_that_names_it(self) -> None:
        """The stand-in's allocations share `reserve`, and its launches and copies `submit`."""
        calls = {
            "cuStreamCreate:5": "cuStreamCreate",
            "cuCtxSetLimit:1": "cuCtxSetLimit",
            "reserve:9": "cuMem",
            "cuLaunchKernel:641": "cuLaunchKernel",
            "submit:700": "cuMem",
            "cuCtxSynchronize:3": "cuCtxSynchronize",
        }
        for wish, name in calls.items():
            with self.subTest(wish):
                self.environment["STAND_IN_FAIL"] = wish
                error = self.refusal("gpu", STREAM_MPI, "--max-delay", "0", cause=" failed: ")
                self.assertIn(name, error["cause"])

    @needs_stand_in
    def test_serial_launches_invent_no_deadlock(self) -> None:
        self.environment["STAND_IN_SERIAL"] = "1"
        report, _ = self.run_traced("no-hazard-seen", STREAM_MPI, *ONCE, *PATIENT)
        self.assertIn("Only one kernel could run at a time", " ".join(report["notes"]))
        self.refusal("gpu", FINISH_COUNTER, *ONCE, *IMPATIENT, cause="only one kernel can run")

    @needs_stand_in
    def test_what_compute_sanitizer_would_block_or_refuse_is_avoided(self) -> None:
        self.environment["STAND_IN_SANITIZER"] = "1"
        for path in (FINISH_COUNTER, CUDA, REMOTE):
            report, _ = self.run_traced("no-hazard-seen", path, *ONCE, *PATIENT)
            self.assertIn("told of its end", " ".join(report["notes"]))
        self.expect("no-hazard-seen", "gpu", NETWORK, "--timed", "--runs", "1", *PATIENT)
        self.fails("deadlock", FAULTS, "-p", "variant=lost-signal", *ONCE, *IMPATIENT)


@needs_hardware
class MemcheckTest(HardwareTest):
    def memcheck(self, *arguments: Argument, options: tuple[str, ...] = ()) -> tuple[Json, int]:
        """The report, and how many errors the sanitizer counted."""
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        sanitizer = shutil.which("compute-sanitizer") or toolkit / "bin" / "compute-sanitizer"
        log = self.folder / "memcheck.log"
        log.unlink(missing_ok=True)
        command: list[Argument] = [sanitizer, "--tool", "memcheck", "--target-processes", "all"]
        command += ["--check-exit-code", "no", "--log-file", log, *options]
        result = self.execute([*command, TOOL, "--json", "gpu", *arguments, "--timeout", "5s"])
        counts = re.findall(r"ERROR SUMMARY: (\d+) error", log.read_text())
        self.assertTrue(counts, log.read_text() + result.stderr)
        self.log = log.read_text()
        return json.loads(result.stdout), sum(map(int, counts))

    def assert_clean(self, protocol: Path, options: tuple[str, ...] = ()) -> None:
        report, errors = self.memcheck(protocol, "--runs", "2", options=options)
        self.assertEqual((report["verdict"], errors), ("no-hazard-seen", 0), (report, self.log))

    def test_the_sanitizer_sees_the_worker(self) -> None:
        _, errors = self.memcheck(FAULTS, "-p", "variant=kernel-crash", *ONCE)
        self.assertGreater(errors, 0)
        self.assertIn("Invalid", self.log)

    def test_the_backend_is_clean(self) -> None:
        for path in (STREAM_MPI, FINISH_COUNTER, NETWORK, REMOTE, CUDA):
            with self.subTest(path.name):
                self.assert_clean(path)

    def test_it_is_clean_when_steered_and_when_timed(self) -> None:
        steered = ("--runs", "2", "--delays", "steered")
        report, errors = self.memcheck("one-sided", "-p", "variant=broken", *steered)
        self.assertEqual((report["failed_runs"], errors), (2, 0), (report, self.log))
        report, errors = self.memcheck(PROTOCOLS / "payloads.c", "--timed", "--runs", "1")
        self.assertEqual((report["verdict"], errors), ("no-hazard-seen", 0), (report, self.log))

    def test_it_is_clean_with_blocking_launches(self) -> None:
        self.assert_clean(STREAM_MPI, ("--force-blocking-launches",))


if __name__ == "__main__":
    main()
