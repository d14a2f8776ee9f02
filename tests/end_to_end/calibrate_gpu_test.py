"""`calibrate --gpu-trace` on probes that `sim` ran, whose true costs are therefore known."""

import unittest
from pathlib import Path

from support import ROOT, TOOL, ToolTest

PROBES = ROOT / "scenarios" / "probes" / "gpu_costs.c"
# Invented, and unlike the fit's first guess.
TRUTH = """\
placement: one-gpu
gpus_per_node: 1024
memory_bandwidth: 1200GB/s
pcie: {bandwidth: 45GB/s, latency: 6us}
nvlink.latency: 0.7us
nic: {bandwidth: 35GB/s, latency: 2.5us, loopback_latency: 2.5us}
network: {shape: switch}
costs: {launch: 0.8us, kernel_start: 9us, stream_sync: 2us, host_barrier: 0.6us, enqueue: 0.7us,
  host_function: 45us, message: 1.1us, spawn: 30us, atomic: 1.2us, query: 0.3us, thread_sync: 0.2us,
  fence: 0.4us, block_barrier: 0.5us, grid_barrier: 2.2us, post: 2.4us, quiet: 1.5us}
one_gpu: {dispatch: 3.5us, kernel_end: 5us, errand: 6us, errand_return: 4us, device_copy: 4us,
  host_copy: 1.5us, host_bandwidth: 9GB/s, host_call: 0.3us, host_atomic: 0.1us, warp_call: 1.6us,
  read: 0.3us, pinned_read: 1.3us, acquire: 0.4us, release: 0.9us, system_release: 2.1us,
  nic_post: 4.5us, nic_signal: 2us, put_return: 1.8us, launch: 6us, changeover: 1us, upload: 3us,
  duplex_bandwidth: 70GB/s, message_leg: 0.8us, address_check: 0.6us, fetch: 0.9us,
  upload_per_mb: 4us, copy_ramp: 3us, nic_payload: 1.4us, thread_start: 25us, arrival: 3us}
"""


class CalibrateGpuTest(ToolTest):
    def simulate_probes(self) -> Path:
        self.write("truth.yaml", TRUTH)
        options = ("-p", "rounds=1", "--platform", "truth.yaml", "-o", "probes.jsonl")
        self.expect("no-hazard-seen", "sim", PROBES, *options)
        return self.folder / "probes.jsonl"

    def test_the_fit_predicts_protocols_that_it_did_not_see(self) -> None:
        trace = self.simulate_probes()
        fit = self.expect("no-hazard-seen", "calibrate", "--gpu-trace", trace, "-o", "fit.yaml")
        self.assertLess(fit["worst_probe_error"], 0.01)
        costs = {row["key"]: row["time_s"] or row["bandwidth"] for row in fit["costs"]}
        for key, truth in [
            ("pcie.bandwidth", 45e9),
            ("nic.bandwidth", 35e9),
            ("one_gpu.duplex_bandwidth", 70e9),
            ("one_gpu.dispatch", 3.5e-6),
            ("one_gpu.upload_per_mb", 4e-6),
            ("one_gpu.system_release", 2.1e-6),
        ]:
            self.assertAlmostEqual(costs[key] / truth, 1, delta=0.05, msg=key)
        for protocol, payload in [("finish-counter", "16x"), ("stream-mpi", "0.25x")]:
            fitted, true = (
                self.report("sim", protocol, "--platform", name, "--payload", payload)["time_s"]
                for name in ("fit.yaml", "truth.yaml")
            )
            self.assertAlmostEqual(fitted / true, 1, delta=0.03, msg=protocol)

    def test_a_platform_with_a_cost_of_polling_opens_with_a_note(self) -> None:
        self.write("truth.yaml", TRUTH)
        self.write("polling.yaml", TRUTH + "one_gpu.poll: 5us\n")
        plain, polling = (
            self.expect("no-hazard-seen", "sim", "stream-mpi", "--platform", name)
            for name in ("truth.yaml", "polling.yaml")
        )
        self.assertEqual(polling["time_s"], plain["time_s"])
        self.assertIn("calibrate again", " ".join(polling["notes"]))
        self.assertNotIn("calibrate again", " ".join(plain["notes"]))

    def test_a_jobs_transfers_are_said_not_to_be_fitted(self) -> None:
        self.write("truth.yaml", TRUTH)
        report = self.report(
            "sim", ROOT / "traces" / "samples" / "ddp-2", "--platform", "truth.yaml"
        )
        self.assertIn("fits no link", " ".join(report["assumptions"]))

    def test_a_trace_must_hold_all_of_these_probes(self) -> None:
        self.expect("no-hazard-seen", "sim", "stream-mpi", "-o", "other.jsonl")
        self.refusal("calibrate", "--gpu-trace", "other.jsonl", cause="not of", remedy="--timed")
        self.refusal("calibrate", "--gpu-trace", "absent.jsonl", cause="absent.jsonl")
        text = self.simulate_probes().read_text()
        self.write("short.jsonl", text[: len(text) // 2])
        self.refusal("calibrate", "--gpu-trace", "short.jsonl", cause="cut short")
        self.write("renamed.jsonl", text.replace('"idle sync"', '"idle"'))
        error = self.refusal(
            "calibrate", "--gpu-trace", "renamed.jsonl", cause="'idle sync' was not"
        )
        self.assertEqual(error["file"], "renamed.jsonl")

    def test_flags_that_do_not_fit_are_refused(self) -> None:
        self.refusal("calibrate", "--gpu", "times.csv", cause="do not make one platform")
        self.refusal("calibrate", "--gpu", "-p", "gpus=8", cause="does not apply")
        self.refusal("calibrate", "--gpu", "--gpu-trace", "run.jsonl", cause="does not apply")
        self.refusal("calibrate", "--gpu", "--runs", "5000", cause="1000")
        self.refusal("calibrate", "times.csv", "--runs", "3", cause="does not apply")
        self.refusal("gpu", "stream-mpi", "--timed", "--max-delay", "1ms", cause="does not apply")
        for factor in ("0", "-1x", "big", "1e9x", "nan"):
            self.refusal("sim", "stream-mpi", "--payload", factor, cause="factor")

    def test_without_a_gpu_nothing_is_written(self) -> None:
        command = [str(TOOL), "calibrate", "--gpu", "-o", "gpu.yaml", "--json"]
        report = self.parse(self.execute(command, {"CUDA_VISIBLE_DEVICES": ""}))
        self.assertEqual(report["verdict"], "unavailable")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_payload_scales_the_declared_sizes_alone(self) -> None:
        arguments = ("sim", "one-sided", "-p", "rounds=1")
        signals = 2 * 4
        self.assertEqual(self.report(*arguments)["bytes_moved"], 2 * 8192 + signals)
        scaled = self.report(*arguments, "--payload", "0.25x")
        self.assertEqual((scaled["bytes_moved"], scaled["payload"]), (2 * 2048 + signals, 0.25))


if __name__ == "__main__":
    unittest.main()
