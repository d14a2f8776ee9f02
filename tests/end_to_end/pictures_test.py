"""`view` of protocols and jobs as still pictures, read back from the SVG; and their timelines."""

import json
import random
import re
import shutil
import struct
import tarfile
import unittest
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

from shared_traces import RECORDINGS, SAMPLES
from support import EARLY_NOTIFY, ROOT, TOOL, Argument, Json, kinds
from view_test import EPOCH_NS, WORLD, ViewTest, kernel, part

SVG = "{http://www.w3.org/2000/svg}"
GPU_RUNS = ROOT / "tests" / "gpu_backend" / "recordings"
RECORDED_RACES = ROOT / "tests" / "traces" / "record" / "recordings" / "races.tar.xz"
HOSTILE = "<b>&amp;&x;</td>\"'\\N\\l\\ =1+2 %s%n ]]>--> \x1b[31m\u202e\uffff"
HOSTILE_SHOWN = "<b>&amp;&x;</td>\"'\\N\\l\\ =1+2 %s%n ]]>--> \\x1b[31m\\u202e\ufffd"

LESSONS = ROOT / "scenarios" / "lessons"
HEAD = "#include <crosstalk/protocol.h>\n"


@dataclass(frozen=True)
class Node:
    text: str
    kind: str
    box: tuple[float, float, float, float]  # left, top, right, bottom


class Picture:
    def __init__(self, path: Path) -> None:
        root = ElementTree.parse(path).getroot()
        self.tags = {element.tag.removeprefix(SVG) for element in root.iter()}
        self.size = [float(each) for each in root.attrib["viewBox"].split()[2:]]
        self.text = self.words_in(root)
        named: dict[str, Node] = {}
        edges = []
        for group in root.iter(SVG + "g"):
            what, _, kind = group.get("class", "").partition(" ")
            name = group.findtext(SVG + "title", "")
            if what == "node":
                named[name] = Node(self.words_in(group), kind, self.box_of(group))
            elif what == "edge":
                edges.append((kind, *name.split("->")))
        self.nodes = list(named.values())
        self.edges = [(kind, named[tail], named[head]) for kind, tail, head in edges]

    @staticmethod
    def words_in(element: ElementTree.Element) -> str:
        return " ".join(
            word for it in element.iter(SVG + "text") for word in (it.text or "").split()
        )

    @staticmethod
    def box_of(group: ElementTree.Element) -> tuple[float, float, float, float]:
        outline = " ".join(it.get("d", "") + it.get("points", "") for it in group)
        points = re.findall(r"(-?[\d.]+),(-?[\d.]+)", outline) or [("0", "0")]
        xs, ys = [float(x) for x, _ in points], [float(y) for _, y in points]
        return min(xs), min(ys), max(xs), max(ys)

    def of_kind(self, kind: str) -> list[Node]:
        return [node for node in self.nodes if node.kind == kind]

    def arrows(self, kind: str) -> list[tuple[str, str]]:
        """Not the legend's, which stay at one node."""
        return [(a.text, b.text) for it, a, b in self.edges if it == kind and a is not b]


class PictureTest(ViewTest):
    def picture(self, *arguments: Argument, name: str = "out.svg") -> tuple[Json, Picture]:
        answer = self.report("view", *arguments, "-o", name)
        self.assertNotIn("verdict", answer, answer)
        picture = Picture(self.folder / name)
        self.assertLess(max(picture.size), 2800, "it fits on a screen or two")
        steps = [node.box for node in picture.nodes if node.kind in ("step", "clash", "harm")]
        for a, b in combinations(steps, 2):
            self.assertFalse(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3])
        return answer, picture

    def assert_pairs(self, pairs: list[tuple[str, str]], *expected: tuple[str, str]) -> None:
        self.assertEqual(len(pairs), len(expected), pairs)
        for tail, head in expected:
            self.assertTrue(any(tail in a and head in b for a, b in pairs), (tail, head, pairs))


class Races(PictureTest):
    def test_the_finish_counter(self) -> None:
        answer, picture = self.picture(*EARLY_NOTIFY)
        self.assertEqual((answer["shows"], answer["times"]), ("overwrite", "steps"))
        self.assert_pairs(picture.arrows("missing"), ("writes 0 to sig", "delivers the signal"))
        self.assert_pairs(picture.arrows("sync"), ("too early", "sees fin[0] == 2048"))
        self.assertEqual(len(picture.arrows("message")), 3)
        signal, clean = picture.of_kind("clash")
        (harm,) = picture.of_kind("harm")
        self.assertIn("the job hangs", harm.text)
        self.assertTrue(signal.box[1] < clean.box[1] < harm.box[1], "time runs down")
        self.assertEqual([node.text for node in picture.of_kind("value")], ["0", "-3", "0"])
        for lane in "rank 0", "rank 1", "cleaner", "signaller", "receiver", "NIC":
            self.assertIn(lane, picture.text)
        self.assertNotIn("counter dispatch", picture.text, "a lane that has no part is left out")

    def test_a_counterexample_and_a_scenario_give_the_same_picture(self) -> None:
        self.expect("hazard", "check", *EARLY_NOTIFY, "-o", "race.jsonl")
        scenario = ROOT / "scenarios" / "finish-counter" / "early-notify.yaml"
        for number, target in enumerate([EARLY_NOTIFY, ("race.jsonl",), (str(scenario),)]):
            self.report("view", *target, "-o", f"{number}.dot")
        self.assertEqual(len({path.read_bytes() for path in self.folder.glob("*.dot")}), 1)

    def test_a_relaxed_hand_over_is_not_drawn_as_an_order(self) -> None:
        _, picture = self.picture("bugs/nccl-relaxed-chain", "-p", "variant=relaxed-flag")
        self.assertTrue(any("flag" in a and "flag" in b for a, b in picture.arrows("observed")))
        self.assert_pairs(picture.arrows("missing"), ("delivers the data", "reads"))

    def test_only_a_hand_over_is_called_too_early(self) -> None:
        _, picture = self.picture(ROOT / "scenarios" / "nccl-fifo" / "no-barrier.yaml")
        self.assertNotIn("too early", picture.text)

    def test_a_write_that_was_launched_first_is_meant_first(self) -> None:
        _, picture = self.picture(LESSONS / "finish-counter" / "exercise.c")
        self.assert_pairs(picture.arrows("missing"), ("writes 0", "delivers the signal"))

    def test_every_known_bug_shows_what_check_finds(self) -> None:
        def test(scenario: Path) -> None:
            kind = kinds(self.expect("hazard", "check", scenario))[0]
            answer, picture = self.picture(scenario, name=scenario.stem + ".svg")
            self.assertEqual(answer["shows"], kind)
            self.assertTrue(picture.of_kind("culprit" if kind == "deadlock" else "clash"))
            is_race = kind in ("overwrite", "stale-read")
            self.assertEqual(len(picture.arrows("missing")), is_race)

        self.for_each((ROOT / "scenarios" / "bugs").glob("*-broken.yaml"), test)

    def test_a_refused_step_is_drawn_though_it_never_ran(self) -> None:
        source = (
            "CT_BUFFER(data, int[2], .space = CT_PINNED);\nCT_MAIN() { data[*data + 5] = 1; }\n"
        )
        head = '#include <crosstalk/protocol.h>\nCT_PARAM(ranks, 1, 1, 1, "");\n'
        answer, picture = self.picture(self.write("wild.c", head + source))
        self.assertEqual(answer["shows"], "misuse")
        self.assertIn("line 4", picture.of_kind("clash")[0].text)

    def test_the_harm_is_joined_to_the_race_and_a_long_name_keeps_its_index(self) -> None:
        name = "a_" + "very_" * 40 + "long"
        source = f"""CT_PARAM(ranks, 2, 2, 2, "");
            CT_BUFFER({name}, int[8], .space = CT_PINNED);
            CT_BUFFER(flag, int[1], .space = CT_PINNED);
            CT_MAIN() {{
                int *data = {name};
                if (ct_rank() == 0) {{
                    ct_put_signal_nbi(data, data + 7, 4, flag, CT_SIGNAL_SET, 1, 1);
                    data[7] = 1;
                    ct_quiet();
                }} else {{
                    ct_wait(flag, CT_EQ, 1, CT_ACQUIRE, CT_SYS);
                    ct_assert(*data == 0, "old");
                }}
            }}"""
        _, picture = self.picture(self.write("refill.c", HEAD + source))
        self.assertIn(
            ("[7] to send it", "fails"),
            [(a[a.index("[7]") :][:14], b[:5]) for a, b in picture.arrows("folded")],
        )

    def test_a_narrow_scope_marks_the_data_that_it_exposes(self) -> None:
        _, picture = self.picture(LESSONS / "scopes" / "exercise.c")
        self.assertRegex(picture.of_kind("step")[-1].text, "from inbox .* after step 1 either")

    def test_a_helper_does_not_name_a_lane(self) -> None:
        _, picture = self.picture(LESSONS / "double-buffering" / "exercise.c")
        self.assertIn("producer block 0", [node.text for node in picture.nodes])

    def test_a_simulated_race_says_that_its_times_are_simulated(self) -> None:
        _, picture = self.picture(*EARLY_NOTIFY, "--platform", "dgx-h100")
        self.assertIn("The times are simulated", picture.text)
        self.assertNotRegex(picture.text, r"for 0\.\d+ ns")

    def test_a_run_on_a_gpu(self) -> None:
        _, picture = self.picture(GPU_RUNS / "early_notify_hung.jsonl.gz")
        self.assertIn("the job hangs", picture.of_kind("harm")[0].text)
        answer, picture = self.picture(GPU_RUNS / "safe.jsonl.gz")
        self.assertEqual((answer["times"], answer.get("shows")), ("recorded", None))

    def test_a_recording(self) -> None:
        with tarfile.open(RECORDED_RACES) as archive:
            wanted = [it for it in archive if "no_sync-" in it.name]
            archive.extractall(self.folder, wanted)
        _, picture = self.picture("no_sync-racy")
        self.assert_pairs(picture.arrows("missing"), ("produce writes", "MPI_Isend reads"))
        launches = [("launches produce", "produce writes"), ("posts MPI_Isend", "MPI_Isend reads")]
        self.assert_pairs(picture.arrows("sync"), *launches)
        starts = re.findall(r"at \+([\d.]+ \w+)", picture.text)
        self.assertGreater(len(set(starts)), 2, "times that are close can be told apart")
        self.assertFalse(self.picture("no_sync-fixed")[1].of_kind("clash"))


class OtherHazards(PictureTest):
    def test_a_cycle(self) -> None:
        _, picture = self.picture("stream-mpi", "-p", "variant=send-first")
        self.assert_pairs(
            picture.arrows("cycle"),
            ("rank 0, host", "rank 1, host"),
            ("rank 1, host", "rank 0, host"),
        )

    def test_a_long_cycle_is_folded(self) -> None:
        _, picture = self.picture("stream-mpi", "-p", "variant=send-first", "-p", "ranks=40")
        self.assertEqual((len(picture.nodes), len(picture.arrows("cycle"))), (4, 4))
        self.assertIn("ranks 3-39", picture.text)

    def test_a_cycle_of_collectives_whose_results_are_checked(self) -> None:
        source = """#include <crosstalk/protocol.h>
            CT_PARAM(ranks, 2, 2, 2, "");
            CT_BUFFER(one, int[1], .space = CT_PINNED); CT_BUFFER(sum, int[1], .space = CT_PINNED);
            static void add_up(int id) {
                *one = 1;
                ct_all_reduce(sum, one, 1, ct_group_of(0, 2, 1, id), CT_NO_STREAM);
                ct_assert(*sum == 2, "both have added");
            }
            CT_MAIN() { add_up(1 + ct_rank()); add_up(2 - ct_rank()); }"""
        _, picture = self.picture(self.write("crossed.c", source))
        self.assertEqual(len(picture.arrows("cycle")), 2)

    def test_a_rank_that_has_ended_is_what_the_others_wait_for(self) -> None:
        for call, waiters in [
            ("while (ct_rank() != 2) ct_barrier(CT_WORLD, CT_NO_STREAM);", "013"),
            ("while (ct_rank() != 2) ct_sync_all();", "013"),
            ("if (ct_rank() == 1) ct_request_wait(ct_irecv(x, 4, 2, 0, CT_WORLD));", "1"),
            ("if (ct_rank() != 2) ct_broadcast(x, 4, 0, CT_WORLD, CT_NO_STREAM);", "013"),
            ("if (ct_rank() == 1) ct_recv(x, 4, 2, 0, CT_WORLD);", "1"),
            ("if (ct_rank() == 1) ct_ssend(x, 4, 2, 0, CT_WORLD);", "1"),
        ]:
            source = 'CT_PARAM(ranks, 4, 4, 4, ""); CT_BUFFER(x, int[1], .space = CT_PINNED);'
            _, picture = self.picture(self.write("a.c", f"{HEAD}{source} CT_MAIN() {{ {call} }}"))
            self.assertNotIn("cycle", picture.text)
            (absent,) = picture.of_kind("culprit")
            self.assertRegex(absent.text, "^rank 2 has ended without")
            ranks = sorted(tail.split()[1][0] for tail, _ in picture.arrows("cycle"))
            self.assertEqual("".join(ranks), waiters)

    def test_the_members_of_a_collective_do_not_wait_for_each_other(self) -> None:
        for call in "ct_barrier(CT_WORLD, CT_NO_STREAM)", "ct_sync_all()":
            source = f"""CT_PARAM(ranks, 3, 3, 3, ""); CT_BUFFER(x, int[1], .space = CT_PINNED);
                CT_MAIN() {{
                    if (ct_rank() == 2)
                        ct_wait(x, CT_EQ, 1, CT_ACQUIRE, CT_SYS);
                    for (int i = 0; i < 3; i++)
                        {call};
                }}"""
            path = self.write("late.c", HEAD + source)
            (hazard,) = self.expect("hazard", "check", path)["hazards"]
            self.assertNotIn("cycle", hazard["summary"])
            heads = {head.text[:12] for _, _, head in self.picture(path)[1].edges}
            self.assertEqual(heads, {"rank 2, host"})

    def test_threads_of_one_function_are_told_apart(self) -> None:
        source = """CT_PARAM(ranks, 1, 1, 1, ""); CT_BUFFER(m, ct_mutex[2], .space = CT_HOST);
            CT_HOST_FUNCTION(worker, int i) {
                ct_lock(&m[i]); ct_lock(&m[1 - i]); ct_unlock(&m[0]); ct_unlock(&m[1]);
            }
            CT_MAIN() { ct_spawn(worker, 0); ct_spawn(worker, 1); }"""
        _, picture = self.picture(self.write("locks.c", HEAD + source))
        pair = "worker (thread 1)", "worker (thread 2)"
        self.assert_pairs(picture.arrows("cycle"), pair, (pair[1], pair[0]))

    def test_a_lost_signal(self) -> None:
        _, picture = self.picture("bugs/vllm-single-slot-barrier", "-p", "variant=broken")
        self.assertIn("it holds 2", picture.of_kind("culprit")[0].text)
        self.assert_pairs(picture.arrows("history"), ("stores 1", "stores 2"), ("stores 2", "== 1"))

    def test_a_hung_job(self) -> None:
        _, picture = self.picture(RECORDINGS / "hang-subgroup-6.tar.gz")
        self.assert_pairs(picture.arrows("cycle"), ("ranks 0 and 2", "rank 1 last completed"))
        self.assert_pairs(
            picture.arrows(""), ("rank 3", "ranks 0 and 2"), ("rank 4", "ranks 0 and 2")
        )
        self.assertIn("at fault", picture.of_kind("culprit")[0].text)

    def test_a_job_that_was_lucky(self) -> None:
        _, picture = self.picture(RECORDINGS / "lucky-sends-2.tar.gz")
        self.assert_pairs(
            picture.arrows("cycle"), ("0 can wait", "1 can wait"), ("1 can wait", "0 can wait")
        )

    def test_a_receive_that_another_match_would_starve_is_the_one_marked(self) -> None:
        def call(rank: int, kind: str, peer: int, at: int, **fields: object) -> list[Json]:
            times: Json = dict(call=[at, at + 5], run=[at, at + 5])
            work = kernel(kind, rank, stream=-1, blocks=True, **times) | {"is": "communicate"}
            return [part(kind, None, peer=peer, tag=0, **fields), work]

        lines = call(1, "send", 0, 0) + call(2, "send", 0, 20)
        lines += call(0, "receive", 1, 10, any_source=True) + call(0, "receive", 2, 30)
        rules = self.write(
            "rules.yaml", "suppress: [{kind: nondeterminism, kernel: receive, reason: fine}]\n"
        )
        _, picture = self.picture(self.recording(*lines), "--rules", rules)
        (starved,) = picture.of_kind("clash")
        self.assertRegex(starved.text, "left waiting .* can wait for ever")

    def test_a_mismatch_in_a_job(self) -> None:
        _, picture = self.picture(RECORDINGS / "hang-swap-3.tar.gz")
        self.assertEqual(
            {it.text.split()[1] for it in picture.of_kind("clash")}, {"broadcast", "all_reduce"}
        )
        self.assertIn("rank 2 (at fault)", picture.text)

    def test_two_runs_stand_side_by_side(self) -> None:
        _, picture = self.picture("bugs/vllm-sum-order", "-p", "variant=broken")
        left, right = picture.of_kind("clash")
        self.assertLess(left.box[2], right.box[0])
        self.assertNotEqual(left.text, right.text)
        self.assertEqual(picture.text.count("the two runs part here"), 2)

    def test_two_runs_show_the_same_two_steps_in_either_order(self) -> None:
        _, picture = self.picture(LESSONS / "ps-merge" / "exercise.c")
        first, second, *others = re.findall(r"matches the message from rank (\d)", picture.text)
        self.assertEqual(others, [second, first])
        self.assertEqual(picture.arrows("message"), [], "none goes from one match to the next")

    def test_two_runs_show_the_steps_that_feed_the_output(self) -> None:
        _, picture = self.picture(ROOT / "scenarios" / "ps-merge" / "arrival-order.yaml")
        steps = " ".join(node.text for node in picture.of_kind("step"))
        self.assertIn("merged[0].row[0]", steps.replace(". ", "."))
        self.assertNotIn("stamp", steps)


class CleanRuns(PictureTest):
    def test_any_size_gives_a_small_picture(self) -> None:
        for ranks in 2, 16:
            answer, picture = self.picture("finish-counter", "-p", f"ranks={ranks}")
            self.assertNotIn("shows", answer)
            self.assertIn("verified", picture.text)
            self.assertGreater(len(picture.arrows("message")), 1)

    def test_a_search_that_was_cut_short_says_so(self) -> None:
        _, picture = self.picture("ps-merge", "--max-executions", "1")
        self.assertIn("inconclusive", picture.text)

    def test_timed_runs_show_their_critical_path(self) -> None:
        for target in ["finish-counter", "--platform", "dgx-h100"], [str(SAMPLES / "ddp-2")]:
            self.assertIn("critical path", self.picture(*target)[1].text)
        self.assertIn("batches", self.picture(SAMPLES / "requests")[1].text)

    def test_a_jobs_critical_path_is_that_of_its_replay(self) -> None:
        job = SAMPLES / "ddp-2"
        self.assertEqual({it["rank"] for it in self.report("replay", job)["critical_path"]}, {1})
        _, picture = self.picture(job)
        self.assertEqual(re.findall(r"rank \d\b", picture.text), ["rank 1"])
        self.assertIn("23 collectives and messages of the flight-recorder files", picture.text)

    def test_the_critical_path_passes_through_the_rank_that_is_late(self) -> None:
        lines: list[Json] = []
        for rank in range(3):
            end = 9000 if rank == 1 else 2000
            for i in range(10):
                lines += [
                    kernel(
                        f"work{rank}",
                        rank,
                        call=[i, i + 1],
                        run=[end - 100 * (10 - i), end - 100 * (9 - i)],
                    )
                ]
            lines += [part("all_reduce", 1, input_bytes=64)]
            lines += [kernel("sum", rank, call=[20, 21], run=[end, 9500])]
        _, picture = self.picture(self.recording(*lines))
        self.assertEqual(set(re.findall(r"runs (work\d)", picture.text)), {"work1"})


class OddJobs(PictureTest):
    def test_any_times_states_and_orders_can_be_drawn(self) -> None:
        def span() -> list[int | None]:
            times = sorted(chance.randrange(200) for _ in range(2))
            return [time if chance.random() < 0.9 else None for time in times]

        for seed in range(8):
            chance = random.Random(seed)
            lines = []
            for index in range(45):
                state = chance.choice(["completed"] * 8 + ["pending", "started"] * (seed % 2))
                stream, blocks = chance.choice(["7", "8", -1, -2]), chance.random() < 0.3
                work = kernel("work", index % 3, call=span(), run=span(), completion=state)
                call = part("barrier", index // 3)
                if seed >= 4:
                    call = part(chance.choice(["send", "receive"]), peer=(index + 1) % 3)
                lines += [call, work | dict(stream=stream, blocks=blocks)]
            with self.subTest(seed=seed):
                answer, _ = self.picture(self.recording(*lines))
                self.assertGreaterEqual(answer["events"], 45)

    def test_the_widest_times_and_a_job_that_did_nothing(self) -> None:
        first, last = 1 - 2**62 - EPOCH_NS, 2**62 - 1 - EPOCH_NS
        wide = kernel("a", call=[first, first], run=[first, last])
        self.assertEqual(self.picture(self.recording(wide))[0]["events"], 2)
        self.assertEqual(self.picture(self.recording({"is": "rank", "rank": 0}))[0]["events"], 0)

    def test_a_long_job_is_cut_around_its_hazard(self) -> None:
        lines = [kernel("a", i % 3, call=[i, i], run=[i, i + 1]) for i in range(120_000)]
        for rank, kind in enumerate(["barrier", "all_reduce", "all_reduce"]):
            lines += [part(kind, 1), kernel("last", rank, run=[200_000, 200_001])]
        answer, picture = self.picture(self.recording(*lines))
        self.assertLess(answer["events"], 201_000)
        self.assertIn("Only a stretch", picture.text)
        self.assertEqual(len(picture.of_kind("clash")), 2)


class Formats(PictureTest):
    def test_png_dot_and_html(self) -> None:
        for ending in "png", "dot", "html":
            self.report("view", *EARLY_NOTIFY, "-o", f"out.{ending}")
        png = (self.folder / "out.png").read_bytes()
        self.assertEqual(png[:4], b"\x89PNG")
        self.assertGreater(min(struct.unpack(">II", png[16:24])), 1000)
        self.assertTrue((self.folder / "out.dot").read_text().startswith("digraph"))
        self.assertIn("sig[1][0]", (self.folder / "out.html").read_text())

    def test_without_graphviz_only_images_are_unavailable(self) -> None:
        alone = shutil.copy(TOOL, self.folder)
        result = self.execute([alone, "--json", "view", SAMPLES / "hang-skip-3", "-o", "out.svg"])
        self.assertIn(".dot", self.parse(result)["error"]["remedy"])
        self.assertEqual(result.code, 4)
        self.assertEqual(
            self.execute([alone, "view", SAMPLES / "hang-skip-3", "-o", "out.dot"]).code, 0
        )
        self.assertEqual([path.name for path in self.folder.glob("*out*")], ["out.dot"])

    def test_a_scenarios_what_if_is_simulated_like_the_flag(self) -> None:
        scenario = self.write("slow.yaml", "protocol: finish-counter\nwhat-if: {bandwidth: 0.5x}\n")
        by_flag = self.draw("finish-counter", "--what-if", "bandwidth=0.5x")
        self.assertEqual(self.draw(scenario).slices, by_flag.slices)
        self.assertEqual(self.answer["times"], "simulated")

    def test_a_protocols_timeline_has_a_track_for_each_agent(self) -> None:
        timeline = self.draw(*EARLY_NOTIFY)
        tracks = {it.track.split(",")[0].split(" (")[0] for it in timeline.slices}
        self.assertLessEqual({"host", "stream 1", "cleaner", "signaller", "NIC"}, tracks)
        ((first, second),) = timeline.joins("missing order, reversed")
        self.assertTrue(first.startswith("overwrite: ") and second.startswith("overwrite: "))
        for _, post, delivery in (it for it in timeline.arrows if it[0] == "message"):
            self.assertIn("NIC", post.track + delivery.track)
        self.assertTrue(any(it.name.startswith("stuck: waits for sig") for it in timeline.slices))

    def test_a_simulated_timeline_ends_when_sim_does(self) -> None:
        time_s = self.report("sim", "finish-counter", "-o", "run.jsonl")["time_s"]
        for target in ["finish-counter", "--platform", "dgx-h100"], ["run.jsonl"]:
            timeline = self.draw(*target)
            self.assertEqual(self.answer["times"], "simulated")
            self.assertAlmostEqual(max(it.end for it in timeline.slices), time_s * 1e9, delta=5)
            self.assertTrue(all(it.start < it.end for it in timeline.slices))
            for name, tail, head in timeline.arrows:
                self.assertNotIn("reversed", name)
                self.assertLess(tail.arguments["event"], head.arguments["event"])

    def test_a_flight_recorders_tracks_go_by_the_names_of_their_groups(self) -> None:
        tracks = {it.track for it in self.draw(SAMPLES / "hang-skip-3").slices}
        self.assertIn("group 0 (default_pg)", " ".join(tracks))

    def test_two_runs_are_two_sets_of_processes(self) -> None:
        timeline = self.draw("bugs/vllm-sum-order", "-p", "variant=broken")
        self.assertEqual({name[:5] for name in timeline.processes.values()}, {"run 1", "run 2"})

    def test_bad_requests_write_nothing(self) -> None:
        self.refusal("view", "finish-counter", "-p", "ranks=0", "-o", "out.svg", cause="ranks")
        self.refusal("view", "finish-counter", "--step", "1", "-o", "out.svg", cause="--step")
        timed = "finish-counter", "--platform", "dgx-h100"
        self.refusal("view", *timed, "--sample", "2", "-o", "out.svg", cause="a simulated run")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_readme_and_the_manual_show_what_the_tool_makes(self) -> None:
        result = self.execute([ROOT / "scripts" / "make-readme", "--check"])
        self.assertEqual((result.code, result.stdout, result.stderr), (0, "", ""))


class HostileNames(PictureTest):
    def assert_stays_text(self, *arguments: Argument, times: int) -> None:
        _, picture = self.picture(*arguments)
        self.assertLessEqual(
            picture.tags, {"svg", "g", "title", "text", "polygon", "path", "ellipse"}
        )
        shown = picture.text.replace(" ", "").count(HOSTILE_SHOWN.replace(" ", ""))
        self.assertGreaterEqual(shown, times, picture.text)
        for name in "out.dot", "out.json", "out.svg":
            result = self.tool("view", *arguments, "-o", name)
            self.assertEqual((result.code, result.stderr), (0, ""))
            for text in result.stdout, (self.folder / name).read_text(encoding="utf-8"):
                self.assertNotRegex(text, "[\x1b\u202e]")
        json.loads((self.folder / "out.json").read_text(encoding="utf-8"))

    def test_in_a_protocol(self) -> None:
        literal = "".join(f"\\{byte:03o}" for byte in HOSTILE.encode())
        head = f'#include <crosstalk/protocol.h>\nCT_PROTOCOL("{literal}\\377");\n'
        head += 'CT_PARAM(ranks, 1, 1, 1, ""); CT_BUFFER(flag, int[1], .space = CT_PINNED);\n'
        for name, step, times in [
            ("fails", f'ct_assert(*flag, "{literal}");', 4),
            ("hangs", "ct_wait(flag, CT_EQ, 1, CT_ACQUIRE, CT_SYS);", 2),
        ]:
            source = f"{head}CT_MAIN() {{\n{step} /* {HOSTILE} */\n}}\n"
            self.assert_stays_text(self.write(f"<i>&{name}.c", source), times=times)

    def test_in_a_job(self) -> None:
        group = {**WORLD, "id": 1, "name": HOSTILE}
        healthy = [kernel("x " + HOSTILE[3:], stream=HOSTILE, call=[0, 1], run=[1, 5])]
        self.assert_stays_text(self.recording({"is": "caveat", "text": HOSTILE}, *healthy), times=1)
        lines: list[Json] = [group]
        for rank, kind in enumerate(["barrier", "all_reduce", "all_reduce"]):
            lines += [part(kind, 1, group=1), kernel(HOSTILE, rank, run=[0, 5])]
        self.assert_stays_text(self.recording(*lines), times=3)


if __name__ == "__main__":
    unittest.main()
