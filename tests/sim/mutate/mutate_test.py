"""`mutate`, held against its promise: the same edit of the source gives the same answer."""

import contextlib
import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import EARLY_NOTIFY, HANG_SECONDS, ROOT, TOOL, Json, Result, ToolTest, kinds, line_of

EVERY_CALL = Path(__file__).resolve().parent / "protocols" / "every_call.c"
CHAIN = ROOT / "protocols" / "bugs" / "nccl_relaxed_chain.c"

PROTOCOL = """#include <crosstalk/protocol.h>
CT_PROTOCOL("test");
CT_PARAM(ranks, 2, 2, 2, "ranks");
CT_BUFFER(data, int[4]);
CT_BUFFER(flag, int[4]);
%s
CT_KERNEL(work) {
int me = ct_rank(), peer = 1 - me;
%s
}
CT_MAIN() { ct_launch(work, 1, 1, ct_stream_create(CT_NON_BLOCKING)); }
"""
# Rank 0 hands data[0] to rank 1 with relaxed atomics, around the text that is filled in.
HANDOVER = """if (me == 0) {
*ct_peer(&data[0], peer) = 1;
%s
ct_store(ct_peer(&flag[0], peer), 1, CT_RELAXED, CT_SYS);
} else {
ct_wait(&flag[0], CT_EQ, 1, CT_ACQUIRE, CT_SYS);
data[0]++;
}"""
RELEASE = "ct_fence(CT_RELEASE, CT_SYS);"
# Rank 1 runs for ever if it does not wait for the flag.
ENDLESS_WITHOUT_WAIT = """if (me == 0) {
ct_store(ct_peer(&flag[0], peer), 1, CT_RELAXED, CT_SYS);
} else {
ct_wait(&flag[0], CT_EQ, 1, CT_RELAXED, CT_SYS);
if (!ct_load(&flag[0], CT_RELAXED, CT_SYS))
for (;;) data[0] ^= 1;
}"""
# The same, but each of its executions is short, and they are too many.
COSTLY_WITHOUT_WAIT = ENDLESS_WITHOUT_WAIT.replace(
    "for (;;) data[0] ^= 1;", "for (int i = 0; i < 40; i++) data[0] = data[0] * 3U + ct_choose(3);"
)


def rows(report: Json, **wanted: object) -> list[Json]:
    return [row for row in report["weakenings"] if wanted.items() <= row.items()]


def results(report: Json, **wanted: object) -> list[str]:
    return [row["result"] for row in rows(report, **wanted)]


class MutateTest(ToolTest):
    def protocol(self, body: str, helpers: str = "") -> Path:
        return self.write("test.c", PROTOCOL % (helpers, body))


class KnownChain(MutateTest):
    def test_each_link_is_needed(self) -> None:
        report = self.expect("verified", "mutate", "bugs/nccl-relaxed-chain")
        links = [
            (line_of(CHAIN, "lets the engine see"), "drop", None),
            (line_of(CHAIN, "lacks(no_proxy_fence)") + 1, "drop", None),
            (line_of(CHAIN, "ct_fetch_add"), "relax", "acquire"),
            (line_of(CHAIN, "ct_fetch_add"), "relax", "release"),
            (line_of(CHAIN, "ct_add("), "relax", "relaxed"),
            (line_of(CHAIN, "ct_add("), "narrow", "gpu"),
            (line_of(CHAIN, "ct_fence("), "drop", None),
            (line_of(CHAIN, "ct_fence("), "narrow", "gpu"),
        ]
        for line, change, to in links:
            (row,) = rows(report, line=line, change=change, to=to)
            self.assertEqual((row["result"], row["hazard"]), ("needed", "stale-read"), row)
        spare = [(row["call"], row["to"]) for row in rows(report, result="not-needed")]
        self.assertEqual(spare, [("ct_fence", "acquire"), ("ct_stream_sync", None)])
        self.assertEqual(report["unreached"], [])

    def test_a_planted_fence_is_not_needed(self) -> None:
        planted = "ct_fence(CT_SEQ_CST, CT_GPU);"
        text = CHAIN.read_text().replace("ct_bulk_wait();", f"ct_bulk_wait();\n{planted}")
        path = self.write("planted.c", text)
        report = self.expect("verified", "mutate", path)
        self.assertEqual(results(report, code=planted), ["not-needed"] * 3)
        self.assertEqual(len(rows(report, result="needed")), 13)
        self.assertIn(
            f"planted.c:{line_of(path, planted)}  {planted}\n  not needed  ct_fence\n"
            "  not needed  CT_SEQ_CST; CT_ACQ_REL is enough\n"
            "  not needed  CT_GPU; CT_BLOCK is enough\n",
            self.tool("mutate", path).stdout,
        )


class Kinds(MutateTest):
    """A call by itself stands for dropping it, and CALL>VALUE for giving it that order or scope."""

    PARTS = {
        "atomics": "store>relaxed store>gpu add>relaxed add>gpu exchange>relaxed exchange>gpu "
        "compare_exchange>relaxed compare_exchange>gpu wait wait>relaxed wait>gpu wait_fetch "
        "wait_fetch>relaxed wait_fetch>gpu load>relaxed load>gpu wait wait>relaxed wait>gpu",
        "fences": "store>gpu fence fence>acq_rel fence>gpu load>gpu",
        "network": "net_fence wait wait>relaxed wait>gpu quiet sync_all",
        "blocks": "sync_block add_float>block fetch_add>release fetch_add>acquire fetch_add>block "
        "sync_grid wait_for_predecessor proxy_fence bulk_wait",
        "streams": "stream_sync device_sync event_sync stream_wait_event stream_wait_value "
        "record_stream join",
        "messages": "request_wait quiet barrier request_wait_enqueue",
    }

    def test_each_is_tried_and_has_its_effect(self) -> None:
        def mutate_part(part: str) -> None:
            report = self.expect("verified", "mutate", EVERY_CALL, f"-ppart={part}")
            tried = [
                row["call"].removeprefix("ct_") + (f">{row['to']}" if row["to"] else "")
                for row in rows(report, result="needed")
            ]
            self.assertEqual(tried, self.PARTS[part].split())
            self.assertEqual(len(tried), len(report["weakenings"]))

        self.for_each(self.PARTS, mutate_part)

    def test_each_answer_is_that_of_the_edited_source(self) -> None:
        source = self.protocol(HANDOVER % "ct_fence(CT_ACQ_REL, CT_SYS);\nct_net_fence();")
        found = rows(self.expect("verified", "mutate", source))
        self.assertEqual({row["result"] for row in found}, {"needed", "not-needed"})

        def edit_and_check(index: int) -> None:
            row = found[index]
            lines = source.read_text().splitlines()
            lines[row["line"] - 1] = ""
            if row["change"] != "drop":
                old, new = (f"CT_{row[key].upper()}" for key in ("from", "to"))
                lines[row["line"] - 1] = row["code"].replace(old, new)
            report = self.report("check", self.write(f"edit{index}.c", "\n".join(lines)))
            self.assertEqual(kinds(report)[:1], [row["hazard"]] if row["hazard"] else [], row)

        self.for_each(range(len(found)), edit_and_check)


class Sites(MutateTest):
    def test_two_fences_for_one_job_on_one_line(self) -> None:
        path = self.protocol(HANDOVER % "TWICE;", f"#define TWICE {RELEASE} {RELEASE}")
        report = self.expect("verified", "mutate", path)
        fences = rows(report, call="ct_fence", change="drop")
        self.assertEqual([row["position"] for row in fences], [1, 2])
        self.assertEqual([row["result"] for row in fences], ["not-needed"] * 2)
        self.assertIn("one change alone", report["notes"][0])
        self.assertIn("not needed  ct_fence #2\n", self.tool("mutate", path).stdout)

    def test_a_helper_in_a_header_is_judged_for_each_caller(self) -> None:
        header = self.write("helper.h", f"static void release(void) {{\n{RELEASE}\n}}\n")
        helpers = '#include "helper.h"\nstatic void outer(void) { release(); /* inner */ }'
        path = self.protocol(HANDOVER % "outer(); /* needed */" + "\nrelease(); // spare", helpers)
        report = self.expect("verified", "mutate", path)
        answers = [
            (row["called_from"] and [each["line"] for each in row["called_from"]], row["result"])
            for row in rows(report, file=str(header), line=2, change="drop")
        ]
        inner, needed, spare = (line_of(path, text) for text in ("inner", "needed", "spare"))
        self.assertEqual(
            answers, [(None, "needed"), ([inner, needed], "needed"), ([spare], "not-needed")]
        )
        text = self.tool("mutate", path).stdout
        self.assertIn(f"  not needed  ct_fence when called from test.c:{spare}\n", text)

    def test_a_call_that_only_a_later_execution_makes(self) -> None:
        body = f"if (ct_choose(3) == 2)\nct_net_fence();\nif (ranks == 3)\n{RELEASE}\n"
        body += "if (me == 2)\nct_barrier_all();\n/* ct_quiet(); */"
        body += "\nct_compute(1 +\nct_load(&flag[0], CT_RELAXED, CT_BLOCK));"
        path = self.protocol(body)
        report = self.expect("verified", "mutate", path)
        self.assertEqual([row["call"] for row in rows(report)], ["ct_net_fence"])
        fence, barrier = line_of(path, RELEASE), line_of(path, "ct_barrier_all")
        self.assertEqual(
            [(each["file"], each["line"], each["call"]) for each in report["unreached"]],
            [
                (str(path), fence, "ct_fence"),
                (str(path), barrier, "ct_quiet"),
                (str(path), barrier, "ct_sync_all"),
            ],
        )
        self.assertIn(f"parameters: test.c:{fence}, {barrier}\n", self.tool("mutate", path).stdout)

    def test_a_host_has_no_narrower_scope(self) -> None:
        text = PROTOCOL.replace(
            "ct_launch(work, 1, 1, ct_stream_create(CT_NON_BLOCKING));", RELEASE
        )
        report = self.expect("verified", "mutate", self.write("host.c", text % ("", "")))
        self.assertEqual([row["change"] for row in rows(report)], ["drop"])

    def test_an_answer_that_needs_a_further_assumption_says_so(self) -> None:
        body = """ct_put_signal_nbi(&data[1], &data[0], sizeof(int), flag, CT_SIGNAL_SET, 1, peer);
        ct_wait(flag, CT_EQ, 1, CT_ACQUIRE, CT_SYS);
        ct_barrier_all();
        data[0] = 1;"""
        (quiet,) = rows(self.expect("verified", "mutate", self.protocol(body)), call="ct_quiet")
        self.assertEqual(quiet["result"], "not-needed")
        self.assertIn("OpenSHMEM does not promise it", quiet["reason"])


class Gaps(MutateTest):
    """Where the model cannot see why a line is needed, the row says so."""

    def reason(self, path: Path) -> str:
        report = self.expect("verified", "mutate", path)
        (row,) = rows(report, call="ct_fence", change="drop", result="not-needed")
        return str(row["reason"])

    def test_a_credit_that_only_prevents_load_buffering(self) -> None:
        body = HANDOVER % RELEASE
        body = body.replace(
            "*ct_peer(&data[0], peer) = 1;",
            'ct_assert(!ct_load(ct_peer(data, peer), CT_RELAXED, CT_SYS), "early");',
        ).replace("data[0]++;", "ct_store(data, 1, CT_RELAXED, CT_SYS);")
        self.assertIn("load buffering", self.reason(self.protocol(body)))

    def test_a_fence_that_guards_a_waived_buffer(self) -> None:
        text = self.protocol(HANDOVER % RELEASE).read_text()
        text = text.replace("data, int[4]", 'data, int[4], .waived = "a test"')
        self.assertIn("waived buffer", self.reason(self.write("waived.c", text)))

    def test_a_wait_that_changes_an_output_is_needed(self) -> None:
        text = """#include <crosstalk/protocol.h>
CT_PARAM(ranks, 2, 2, 2, "ranks");
CT_MAIN() {
if (ct_rank()) ct_send(NULL, 0, 0, 7, CT_WORLD);
else ct_output("status", 0, ct_request_wait(ct_irecv(NULL, 0, 1, CT_ANY_TAG, CT_WORLD)));
}"""
        report = self.expect("verified", "mutate", self.write("status.c", text))
        self.assertEqual(results(report, hazard="nondeterminism"), ["needed"])


class Usage(MutateTest):
    def test_a_protocol_with_a_hazard_gets_the_report_of_check(self) -> None:
        report = self.expect("hazard", "mutate", *EARLY_NOTIFY)
        self.assertEqual(report["hazards"], self.report("check", *EARLY_NOTIFY)["hazards"])
        self.assertIn("nothing was weakened", report["notes"][-1])
        self.assertNotIn("weakenings", report)
        self.assertEqual(self.paste(report["replay"]).code, 1)

    def test_an_unfinished_check_weakens_nothing(self) -> None:
        report = self.expect("inconclusive", "mutate", "finish-counter", "--max-steps=10")
        self.assertNotIn("weakenings", report)

    def test_the_fabric_and_a_scenario(self) -> None:
        scenario = ROOT / "scenarios" / "one-sided" / "fence.yaml"
        for fabric, result in (("unordered", "needed"), ("ordered", "not-needed")):
            report = self.expect("verified", "mutate", scenario, "--fabric", fabric)
            self.assertEqual(results(report, call="ct_net_fence"), [result])
            self.assertIs(report["as_expected"], True)

    def test_any_number_of_jobs_gives_the_same_output(self) -> None:
        one, many = (self.tool("mutate", "bugs/aiter-early-exit", f"-j{n}") for n in (1, 5))
        self.assertIn("when called from line", one.stdout)
        self.assertEqual(one, many)

    def test_a_trace_is_refused(self) -> None:
        self.expect("verified", "check", "finish-counter", "-o", "run.jsonl")
        self.refusal("mutate", "run.jsonl", cause="mutate takes a protocol or a scenario")


class Limits(MutateTest):
    def assert_wait_is_undecided(self, report: Json, reason: str) -> None:
        self.assertEqual(report["verdict"], "inconclusive")
        (row,) = rows(report, call="ct_wait", change="drop")
        self.assertEqual(row["result"], "undecided")
        self.assertIn(reason, row["reason"])

    def test_an_endless_mutant(self) -> None:
        report = self.report("mutate", self.protocol(ENDLESS_WITHOUT_WAIT), "--max-steps=2000")
        self.assert_wait_is_undecided(report, "more than 2000 steps")
        self.assertEqual(results(report, call="ct_wait", change="narrow"), ["needed"])

    def test_a_costly_mutant(self) -> None:
        path = self.protocol(COSTLY_WITHOUT_WAIT)
        self.assert_wait_is_undecided(
            self.report("mutate", path, "--max-executions=50"), "limit on executions"
        )
        self.assert_wait_is_undecided(
            self.report("mutate", path, "--time-limit=1"), "the time ran out"
        )

    def start_costly_mutate(self) -> "subprocess.Popen[str]":
        path = self.protocol(COSTLY_WITHOUT_WAIT)
        self.expect("verified", "check", path)  # so that no compiler is among the children
        return subprocess.Popen(
            [TOOL, "mutate", path, "--json", f"--time-limit={HANG_SECONDS}"],
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
        )

    def test_a_mutant_whose_process_dies(self) -> None:
        # The leak check forks too, and waits for ever if that child is killed.
        self.environment["ASAN_OPTIONS"] += ":detect_leaks=0"
        with self.start_costly_mutate() as tool:
            while tool.poll() is None:
                kill_forks_of(tool.pid)
                time.sleep(0.05)
            output = tool.communicate()[0]
        self.assert_wait_is_undecided(self.parse(Result(tool.returncode, output, "")), "died")

    def test_an_interrupt_leaves_the_rest_undecided(self) -> None:
        with self.start_costly_mutate() as tool:
            while tool.poll() is None and not forks_of(tool.pid):
                time.sleep(0.05)
            tool.send_signal(signal.SIGINT)
            output = tool.communicate()[0]
        report = self.parse(Result(tool.returncode, output, ""))
        (wait,) = rows(report, call="ct_wait", change="drop")
        self.assertEqual((report["verdict"], wait["result"]), ("inconclusive", "undecided"))
        self.assertIn("interrupt", wait["reason"])


def forks_of(parent: int) -> list[int]:
    forks = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):  # it has ended by itself
            if f"\nPPid:\t{parent}\n" in status.read_text():
                if (status.parent / "exe").readlink() == TOOL:
                    forks.append(int(status.parent.name))
    return forks


def kill_forks_of(parent: int) -> None:
    for fork in forks_of(parent):
        with contextlib.suppress(ProcessLookupError):
            os.kill(fork, signal.SIGKILL)


if __name__ == "__main__":
    unittest.main()
