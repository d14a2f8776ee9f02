"""Declared symmetry saves work where it holds, and hides nothing where it does not."""

import unittest
from pathlib import Path

from support import ROOT, ToolTest, kinds, line_of

FAN_IN = Path(__file__).parent / "protocols" / "fan_in.c"
SERVER = ROOT / "bench" / "ps_sync_merge.c"


class SymmetryTest(ToolTest):
    def test_identical_workers_need_one_state_a_round(self) -> None:
        for variant in ("safe", "waiting-sends"):
            report = self.expect(
                "verified", "check", FAN_IN, "-p", "ranks=33", "-p", f"variant={variant}"
            )
            self.assertEqual(report["states"], 2)
            self.assertIn("was checked", report["notes"][0])

    def test_workers_that_differ_are_refused(self) -> None:
        for variant, ranks in (("payloads", "1 and 2"), ("late-payload", "1 and 3")):
            error = self.refusal(
                "check", FAN_IN, "-p", f"variant={variant}", cause=f"ranks {ranks} are declared"
            )
            self.assertEqual(error["line"], line_of(FAN_IN, "ct_send(&value"))

    def test_workers_that_differ_by_a_free_choice_are_not_refused(self) -> None:
        self.expect("verified", "check", FAN_IN, "-p", "variant=chosen-payloads")

    def test_a_flaw_outside_the_rotations_is_found(self) -> None:
        flaws = {
            "quorum": "deadlock",
            "remembers": "assertion",
            "records": "assertion",
            "footprint": "uninitialized",
            "knowledge": "stale-read",
        }

        def find(variant: str) -> None:
            report = self.expect("hazard", "check", FAN_IN, "-p", f"variant={variant}")
            self.assertEqual(kinds(report), [flaws[variant]])

        self.for_each(flaws, find)

    def test_a_receiver_that_keeps_the_order_is_searched_in_full(self) -> None:
        server = ("check", str(SERVER), "-p", "payloads=identical", "-p", "variant=arrival")
        plain = self.expect("verified", *server)
        declared = self.expect("verified", *server, "-p", "symmetric=1")
        self.assertEqual(declared["states"], plain["states"])
        self.assertIn("keeps or uses the sender's rank", declared["notes"][0])

    def test_the_ranks_must_exist(self) -> None:
        source = FAN_IN.read_text().replace("{1, ranks - 1}", "{1, ranks}")
        self.refusal("check", self.write("wide.c", source), cause="outside 0..4")


if __name__ == "__main__":
    unittest.main()
