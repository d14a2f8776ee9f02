"""`check` and `replay` of runs that were recorded on a GPU.

Each file is from `crosstalk gpu -o FILE` with the protocol and parameters in its header: with
`--max-delay 0` for the broken run that passed, and otherwise as its name says. Later releases must
still open them: when a protocol changes, keep its old text in protocols/previous/.
"""

import unittest
from pathlib import Path

from support import Json, ToolTest, kinds, line_of
from traces import assert_complete, assert_well_formed, read_trace

RECORDINGS = Path(__file__).resolve().parent / "recordings"


class RecordingsTest(ToolTest):
    def assert_finds_the_race(self, report: Json) -> None:
        self.assertEqual(kinds(report), ["overwrite"])
        accesses = report["hazards"][0]["accesses"]
        lines = {access["line"] for access in accesses}
        self.assertIn(line_of(Path(accesses[0]["file"]), "sig[next_set][source] = 0"), lines)

    def test_safe_runs_are_explained(self) -> None:
        for name in ("safe", "safe_wide"):
            path = RECORDINGS / f"{name}.jsonl.gz"
            assert_complete(self, read_trace(path)[1])
            self.expect("no-hazard-seen", "check", path)
            self.assertGreater(self.expect("no-hazard-seen", "replay", path)["time_s"], 0)

    def test_the_race_is_found_in_a_run_that_passed(self) -> None:
        path = RECORDINGS / "early_notify_passed.jsonl.gz"
        assert_complete(self, read_trace(path)[1])
        report = self.expect("hazard", "check", path)
        self.assert_finds_the_race(report)
        self.assertIn("the recorded run happened to pass", report["notes"])
        self.assertIn("hangs", report["hazards"][0]["harm"])

    def test_the_race_is_found_in_a_run_that_hung(self) -> None:
        path = RECORDINGS / "early_notify_hung.jsonl.gz"
        events = read_trace(path)[1]
        assert_well_formed(self, events)
        self.assertTrue(any("timed_out" in event for event in events))
        for command in ("check", "replay"):
            self.assert_finds_the_race(self.expect("hazard", command, path))

    def test_a_steered_run_is_a_run_like_any_other(self) -> None:
        path = RECORDINGS / "early_notify_steered.jsonl.gz"
        self.assertTrue(any("timed_out" in event for event in read_trace(path)[1]))
        self.assert_finds_the_race(self.expect("hazard", "check", path))

    def test_the_race_is_found_in_a_run_of_two_processes(self) -> None:
        report = self.expect("hazard", "check", RECORDINGS / "no_sync_mpirun.jsonl.gz")
        self.assertIn("stale-read", kinds(report))

    def test_the_model_fits_a_real_gpus_probes(self) -> None:
        """A change to the probes needs a new recording: `--timed --runs 3 -p rounds=3`."""
        fit = self.expect(
            "no-hazard-seen", "calibrate", "--gpu-trace", RECORDINGS / "probes.jsonl.gz"
        )
        self.assertLess(fit["mean_probe_error"], 0.04)
        costs = {row["key"]: row["bandwidth"] for row in fit["costs"]}
        self.assertTrue(40e9 < costs["pcie.bandwidth"] < 64e9, "the H200 has PCIe 5 x16")


if __name__ == "__main__":
    unittest.main()
