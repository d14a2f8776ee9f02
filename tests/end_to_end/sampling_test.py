"""What `check --sample` finds where enumeration cannot go, and what it must not cry wolf on."""

import unittest
from pathlib import Path

from support import Json, ToolTest, kinds

PROTOCOL = """#include <crosstalk/protocol.h>
CT_PROTOCOL("test");
CT_PARAM(ranks, %d, 1, 1024, "ranks");
CT_BUFFER(word, int[64], .space = CT_PINNED);
CT_KERNEL(work) {
int me = ct_rank(), *shared = ct_peer(word, 0);
%s
}
CT_MAIN() { %s }
"""
LAUNCH = "ct_launch(work, 1, 1, ct_stream_create(CT_NON_BLOCKING));"


class SamplingTest(ToolTest):
    def protocol(self, ranks: int, kernel: str = "", main: str = LAUNCH) -> Path:
        return self.write("test.c", PROTOCOL % (ranks, kernel, main))


class KnownBugs(SamplingTest):
    def test_each_is_found_at_a_large_size_and_its_fix_passes(self) -> None:
        def sample(bug: Json) -> None:
            most = {each["name"]: each.get("most") for each in bug["parameters"]}
            target = (bug["name"], f"-pranks={min(most['ranks'], 16)}", "-prounds=6")
            self.expect("hazard", "check", *target, "-pvariant=broken", "--sample=50")
            self.expect("no-hazard-seen", "check", *target, "--sample=5")

        protocols = self.report("list")["protocols"]
        bugs = [each for each in protocols if each["name"].startswith("bugs/")]
        self.assertGreaterEqual(len(bugs), 18)
        self.for_each(bugs, sample)


class DeepBugs(SamplingTest):
    """Uniform draws meet each of these less than once in 10^9 samples."""

    def assert_found(self, kind: str, path: Path) -> None:
        for seed in range(3):
            report = self.expect("hazard", "check", path, "--sample=1000", f"--seed={seed}")
            self.assertEqual(kinds(report), [kind])

    def test_one_agent_runs_far_ahead_and_then_stalls(self) -> None:
        kernel = """for (int i = 0; i < (me ? 1 : 100); i++) {
            int ticket = ct_fetch_add(shared, 1, CT_RELAXED, CT_SYS);
            ct_assert(me == 0 || ticket < 50 || ticket > 90, "rank 1 is early or late");
        }"""
        self.assert_found("assertion", self.protocol(2, kernel))

    def test_every_send_of_a_ring_waits_for_its_receive(self) -> None:
        main = """int item = 0;
        ct_send(&item, sizeof item, (ct_rank() + 1) % ranks, 0, CT_WORLD);
        ct_recv(&item, sizeof item, (ct_rank() + ranks - 1) % ranks, 0, CT_WORLD);"""
        self.assert_found("deadlock", self.protocol(64, main=main))

    def test_all_choices_but_one_agree(self) -> None:
        main = """int sum = 0;
        for (int i = 0; i < 48; i++) sum += ct_choose(2);
        ct_assert(sum != 47, "not all but one");"""
        self.assert_found("assertion", self.protocol(1, main=main))

    def test_every_read_is_stale(self) -> None:
        kernel = """int seen = 0;
        if (me && !ct_wait_fetch(&shared[40], CT_NE, 0, CT_RELAXED, CT_SYS)) return;
        for (int i = 0; i <= 40; i++)
            if (me) seen += ct_load(&shared[i], CT_RELAXED, CT_SYS);
            else ct_store(&shared[i], 1, CT_RELAXED, CT_SYS);
        ct_assert(me == 0 || seen > 1, "more than the flag has arrived");"""
        self.assert_found("assertion", self.protocol(2, kernel))

    def test_messages_from_any_source_come_in_reverse(self) -> None:
        main = """int item = ct_rank();
        if (ct_rank()) ct_send(&item, sizeof item, 0, 0, CT_WORLD);
        int reversed = 0;
        for (int expected = ranks - 1; !ct_rank() && expected > 0; expected--) {
            ct_recv(&item, sizeof item, CT_ANY_SOURCE, 0, CT_WORLD);
            reversed += item == expected;
        }
        ct_assert(reversed < ranks - 1, "some message is in another place");"""
        self.assert_found("assertion", self.protocol(16, main=main))


class Fairness(SamplingTest):
    """A token goes down a line of ranks. A poller with a high priority must let the others run."""

    def assert_ends(self, loop: str) -> None:
        kernel = f"""int *mine = &shared[me];
        if (me) {{ {loop} }}
        ct_store(&shared[me + 1], 1, CT_RELAXED, CT_SYS);"""
        path = self.protocol(6, kernel)
        self.expect("no-hazard-seen", "check", path, "--sample=200", "--max-steps=200000")

    def test_a_plain_polling_loop(self) -> None:
        self.assert_ends("while (!ct_load(mine, CT_RELAXED, CT_SYS)) continue;")

    def test_a_loop_that_counts_its_polls(self) -> None:
        self.assert_ends("for (int i = 0; !ct_load(mine, CT_RELAXED, CT_SYS); i++) continue;")

    def test_a_loop_that_writes_while_it_polls(self) -> None:
        self.assert_ends("while (!ct_load(mine, CT_RELAXED, CT_SYS)) word[63]++;")

    def test_loops_that_retry_by_choice(self) -> None:
        self.assert_ends("while (ct_choose(2)) word[63]++;\nwhile (!ct_choose(2)) word[63]++;")


class Seeds(SamplingTest):
    def test_one_seed_gives_one_report_and_others_differ(self) -> None:
        path = self.protocol(1, main="for (int i = ct_choose(4096); i > 0; i--) word[0]++;")
        steps = [
            self.report("check", path, "--sample=20", f"--seed={seed}")["steps"]
            for seed in (1, 1, 2)
        ]
        self.assertEqual(steps[0], steps[1])
        self.assertNotEqual(steps[0], steps[2])


if __name__ == "__main__":
    unittest.main()
