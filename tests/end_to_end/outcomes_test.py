"""`check --outcomes`, and how few states a fan-in costs."""

import unittest
from pathlib import Path

from support import ROOT, Json, ToolTest, kinds

HEAD = '#include <crosstalk/protocol.h>\nCT_PARAM(ranks, 2, 1, 8, "");\n'
RACY = """
CT_BUFFER(word, int[1], .space = CT_HOST%s);
CT_HOST_FUNCTION(write) { *word = 1; }
CT_MAIN() { if (ct_rank() == 0) { ct_spawn(write); ct_output("seen", 0, *word); } }
"""


def values(report: Json) -> list[list[object]]:
    return [[output["value"] for output in each["outputs"]] for each in report["outcomes"]]


class OutcomesTest(ToolTest):
    def protocol(self, text: str) -> Path:
        return self.write("outcomes.c", HEAD + text)

    def test_each_set_is_listed_once_and_in_order(self) -> None:
        path = self.protocol(
            'CT_MAIN() { ct_output("half", ct_rank(), (2 - ct_choose(3)) / 2 * 0.5f); }'
        )
        report = self.expect("hazard", "check", path, "--outcomes")
        self.assertEqual(kinds(report), ["nondeterminism"])
        self.assertEqual(values(report), [[0, 0], [0, 0.5], [0.5, 0], [0.5, 0.5]])
        self.assertTrue(report["outcomes_complete"])
        self.assertEqual(
            report["outcomes"][1]["outputs"][1],
            {"rank": 1, "name": "half", "index": 1, "value": 0.5, "text": "0.5 (0x3f000000)"},
        )
        text = self.tool("check", path, "--outcomes").stdout
        self.assertIn("Outcomes (4):\n  - rank 0: half[0]=0 (0x00000000); rank 1: half[1]=0", text)
        self.assertNotIn("outcomes", self.report("check", path))

    def test_a_single_outcome_verifies(self) -> None:
        report = self.expect("verified", "check", self.protocol("CT_MAIN() {}"), "--outcomes")
        self.assertEqual(values(report), [[]])

    def test_a_plain_race_leaves_the_list_open_unless_it_is_waived(self) -> None:
        racy = self.report("check", self.protocol(RACY % ""), "--outcomes")
        self.assertFalse(racy["outcomes_complete"])
        waived = self.report("check", self.protocol(RACY % ', .waived = "a test"'), "--outcomes")
        self.assertEqual((values(waived), waived["outcomes_complete"]), ([[0], [1]], True))

    def test_an_outcome_that_needs_an_eager_send_is_listed(self) -> None:
        path = self.protocol(
            "CT_MAIN() { int peer = 1 - ct_rank(), got = 0; ct_send(&peer, 4, peer, 0, CT_WORLD);"
            'ct_recv(&got, 4, peer, 0, CT_WORLD); ct_output("got", 0, got); }'
        )
        report = self.expect("hazard", "check", path, "--outcomes")
        self.assertEqual((kinds(report), values(report)), (["deadlock"], [[0, 1]]))

    def test_a_server_has_one_state_for_each_set_of_workers_yet_to_come(self) -> None:
        eager = (ROOT / "bench" / "ps_sync_merge.c").read_text()
        for text in (eager, eager.replace("CT_EAGER", "CT_EITHER")):
            report = self.expect("verified", "check", self.write("server.c", text), "-p", "ranks=7")
            self.assertEqual(report["states"], 3 * (2**6 - 6 - 1))  # with two or more to come


if __name__ == "__main__":
    unittest.main()
