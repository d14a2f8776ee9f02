"""`gpu --timed`, and `calibrate --gpu`. How close the times come is for bench/sim_accuracy.py."""

import os

from hardware_support import (
    IMPATIENT,
    ON_STAND_IN,
    PROTOCOLS,
    HardwareTest,
    main,
    needs_hardware,
    needs_stand_in,
    precompile,
    settings,
)

TIMED = ("--timed", "--runs", "2", "--timeout", "20s")
ONCE = ("--timed", "--runs", "1", *IMPATIENT)
# Above what any block, bus or core moves in a second, so a busy machine cannot fail a test.
IMPOSSIBLE_BANDWIDTH = 1e11 if ON_STAND_IN else 1e12
PAYLOAD_BYTES = 2**20
SCALE = 256 if ON_STAND_IN else 1024
EVERY_CALL = ("network.c", "messages.c", "streams.c", "cuda.c", "remote.c", "sizes.c", "products.c")
FAULTS = [
    ("faults.c", "lost-signal", "deadlock"),
    ("faults.c", "bad-peer-address", "misuse"),
    ("host_faults.c", "stream-value", "deadlock"),
]


class TimedTest(HardwareTest):
    def test_every_kind_of_call_still_works(self) -> None:
        precompile((PROTOCOLS / name, []) for name in EVERY_CALL)
        for name in EVERY_CALL:
            with self.subTest(name):
                self.run_traced("no-hazard-seen", PROTOCOLS / name, *TIMED)
                self.expect("no-hazard-seen", "check", "run.jsonl", "--protocol", PROTOCOLS / name)

    def test_faults_are_still_found(self) -> None:
        for name, variant, kind in FAULTS:
            with self.subTest(variant):
                self.fails(kind, PROTOCOLS / name, *settings(variant=variant), *ONCE)

    def test_times_that_mean_little_are_said_to(self) -> None:
        cores = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, {min(cores)})
        hang = settings(variant="lost-signal")
        report = self.expect("hazard", "gpu", PROTOCOLS / "faults.c", *hang, *ONCE)
        self.assertIn("No run passed", " ".join(report["notes"]))
        self.assertIn("up to 5 threads spun at once", " ".join(report["assumptions"]))

    @needs_hardware
    def test_a_kernel_that_crashes_is_reported(self) -> None:
        """It never tells of its end, and nobody asks the driver."""
        crash = settings(variant="kernel-crash")
        hazard = self.fails("misuse", PROTOCOLS / "faults.c", *crash, *ONCE)
        self.assertIn("crashed", hazard["summary"])

    def test_the_declared_bytes_are_moved(self) -> None:
        arguments = (PROTOCOLS / "payloads.c", *TIMED, "--payload", f"{SCALE}x")
        _, events = self.run_traced("no-hazard-seen", *arguments)
        marks = {
            (event["text"], event["operand"]): event["time_s"]
            for event in events
            if event["op"] == "output"
        }
        least_s = SCALE * PAYLOAD_BYTES / IMPOSSIBLE_BANDWIDTH
        for name in ("upload", "put", "host message"):
            self.assertGreater(marks[name, 1] - marks[name, 0], least_s, name)

    def test_a_payload_beyond_reason_is_refused(self) -> None:
        arguments = (PROTOCOLS / "payloads.c", *TIMED, "--payload", "1000000x")
        self.refusal("gpu", *arguments, cause="too much to move", remedy="--payload")

    @needs_stand_in
    def test_it_keeps_to_one_gpu(self) -> None:
        self.environment["STAND_IN_GPUS"] = "2"
        alone = self.expect("no-hazard-seen", "gpu", PROTOCOLS / "payloads.c", *TIMED)
        self.assertLessEqual(alone["least_time_s"], alone["time_s"])
        del self.environment["STAND_IN_GPUS"]
        self.assertEqual(
            alone["device"], self.report("gpu", PROTOCOLS / "payloads.c", *TIMED)["device"]
        )

    def test_calibrate_writes_a_platform_that_sim_takes(self) -> None:
        rounds = ("--runs", "1") if ON_STAND_IN else ()
        fit = self.expect("no-hazard-seen", "calibrate", "--gpu", *rounds, "-o", "gpu.yaml")
        measured = {probe["probe"]: probe["measured_s"] for probe in fit["probes"]}
        self.assertGreater(measured["spaced puts"], 3 * 6 * 8e-6)
        report = self.expect("no-hazard-seen", "sim", "one-sided", "--platform", "gpu.yaml")
        self.assertIn(f"probes on the {fit['device']}", " ".join(report["assumptions"]))


if __name__ == "__main__":
    main()
