"""SimGrid's time-independent traces."""

import gzip
import unittest
from collections import Counter

from imported import NONE, UNKNOWN, Imported, ImportTest, duration
from shared_traces import PUBLIC, needs_shared
from support import kinds

SIZES = ("kind", "peer", "input_bytes", "output_bytes")
PAIR = "0 init\n1 init\n0 send 1 7 5 1\n1 recv 0 7 10 1\n0 finalize\n1 finalize\n"


def on_ranks(count: int, *actions: str) -> str:
    return "".join(f"{rank} {action}\n" for rank in range(count) for action in actions)


class SimGridTest(ImportTest):
    def read(self, text: str) -> Imported:
        return self.imported(self.write("trace.txt", text))

    def awaited_lines(self, text: str) -> list[list[int]]:
        all = self.read(text).activities
        return [sorted(all[i]["line"] for i in one["after"]) for one in all if one["is"] == "await"]

    @needs_shared
    def test_facts_of_the_public_trace(self) -> None:
        path = PUBLIC / "simgrid" / "ti-32rank.tar.gz"
        trace = self.imported(path)
        self.assertEqual(trace.job_size(), 32)
        self.assertEqual(trace.report["trace"]["collectives"], 1248)
        counts = Counter(activity["name"] for activity in trace.activities)
        del counts["reduction"]
        collectives = dict(allreduce=192, alltoall=160, alltoallv=64, barrier=512, bcast=288)
        self.assertEqual(counts, dict(collectives, compute=1440, gather=32))
        flops = sum(one["amount"] for one in trace.activities if one["name"] == "compute")
        self.assertEqual(flops, 2266760717150)
        self.assertEqual(trace.ranks_with("cut"), [])
        self.expect("no-hazard-seen", "check", path)
        self.assertGreater(self.expect("no-hazard-seen", "replay", path)["time_s"], 0)

    def test_sizes_of_collectives(self) -> None:
        """Rank 1 of 3 is the root, and type 1 has 4 bytes."""
        cases = {
            "barrier": ("barrier", NONE, 0, 0),
            "bcast 1e3": ("broadcast", 0, 1000, 1000),
            "bcast 8 1 0 ": ("broadcast", 1, 64, 64),
            "bcast 2 0 -1": ("broadcast", 0, UNKNOWN, UNKNOWN),
            "reduce 8 0 1 5": ("reduce", 1, 32, 32),
            "allReduce 8 0 26": ("all_reduce", NONE, 128, 128),
            "exscan 8 0 32": ("scan", NONE, 128, 128),
            "alltoall 2 2 1 1": ("all_to_all", NONE, 24, 24),
            "alltoall 0 1 1": ("all_to_all", NONE, 0, 0),
            "allgather 2 8 1 6": ("all_gather", NONE, 8, 24),
            "gather 2 2 1 1 1": ("gather", 1, 8, 24),
            "gather 2 0 1 1": ("gather", 0, 8, 0),
            "scatter 2 2 1 1 1": ("scatter", 1, 24, 8),
            "scatter 2 2 0 1 1": ("scatter", 0, 0, 8),
            "gatherv 2 1 2 3 1 1 1": ("gather", 1, 8, 24),
            "allgatherv 2 1 2 3 1 1": ("all_gather", NONE, 8, 24),
            "allgatherv 2 1 2 3 1 1 0 1 3": ("all_gather", NONE, 8, 24),
            "allgatherv 2 1 2 3 0 1 3 1 1": ("all_gather", NONE, 8, 24),
            "allgatherv 2 1 2 3 0 1 3": ("all_gather", NONE, 2, 6),
            "scatterv 1 2 3 2 1 1 1": ("scatter", 1, 24, 8),
            "reducescatter 1 2 3 0 1": ("reduce_scatter", NONE, 24, 8),
            "alltoallv 100 1 2 3 100 2 2 0 1 1": ("all_to_all", NONE, 24, 16),
        }
        trace = self.read(on_ranks(3, *cases))
        self.assertEqual(dict(zip(cases, trace.parts(*SIZES, rank=1))), cases)
        uneven = [one["name"] for one in trace.of_rank(1) if one["parts"][0].get("uneven")]
        self.assertEqual(
            set(uneven), {"gatherv", "allgatherv", "scatterv", "reducescatter", "alltoallv"}
        )
        self.assertEqual(trace.parts("input_splits", "output_splits")[-1], ([4, 8, 12], [8, 8, 0]))

    def test_init_chooses_the_default_type(self) -> None:
        trace = self.read("0 init 1\n1 init\n" + on_ranks(2, "bcast 3", "finalize"))
        self.assertEqual(trace.parts("type", "input_bytes"), [("f64", 24), ("u8", 3)])

    def test_compute_sleep_and_location(self) -> None:
        trace = self.read("0 compute 1e9\n0 location a.c 12\n0 sleep 0.25\n0 allreduce 1 500\n")
        compute, sleep, _, reduction = trace.activities
        self.assertEqual((compute["amount"], compute["blocks"]), (10**9, True))
        self.assertEqual((duration(sleep), reduction["amount"]), (250_000_000, 500))
        self.assertEqual([(s["file"], s["line"]) for s in trace.all("site")], [("a.c", 12)])
        self.assertEqual(("site" in compute, "site" in sleep), (False, True))

    def test_messages(self) -> None:
        cases = {
            "Ssend 1 7 5 1": [("send", 1, 20, 0, 7)],
            "send 1 1e6": [("send", 1, 10**6, 0, 0)],
            "send -333 0 1 1": [],
            "recv 1 7 -1": [("receive", 1, 0, UNKNOWN, 7)],
            "recv -333 -444 1 1": [("receive", UNKNOWN, 0, 4, UNKNOWN)],
            "sendRecv 4 1 6 2 0 1": [("send", 1, 32, 0, 0), ("receive", 2, 0, 24, 0)],
        }
        for action, parts in cases.items():
            with self.subTest(action):
                trace = self.read(f"0 compute 1\n0 {action}\n")
                found = [
                    (*sizes, part.get("tag", 0))
                    for sizes, part in zip(trace.parts(*SIZES), trace.all("communication"))
                ]
                self.assertEqual(found, parts)
                self.assertEqual(len(trace.activities), 1 + bool(parts))

    def test_waits_name_their_requests(self) -> None:
        send, receive, wait = "0 isend 1 3 5\n", "0 irecv 1 3 5\n", "0 wait 1 0 3\n"
        cases = {
            receive + send + receive + wait + "0 waitall\n": [[1], [2, 3]],
            receive + send + "0 wait 0 1 3\n" + wait + wait: [[2], [1], []],
            receive + send + send + "0 waitall 2\n": [[2, 3]],
            receive + send + "0 waitAny 2\n0 waitAny 2\n": [[1, 2]],
            receive + "0 test 1 0 3\n" + receive + wait: [[1, 3]],
            receive + receive + "0 test 1 0 3\n" + wait: [[1]],
            "0 irecv -333 -444 1\n0 wait -333 0 -444\n": [[1]],
            receive + "0 iallreduce 8 0 4\n0 wait -333 -333 -4446\n": [[2]],
        }
        for text, lines in cases.items():
            with self.subTest(text):
                self.assertEqual(self.awaited_lines(text), lines)

    def test_verdicts(self) -> None:
        def ring(*actions: str) -> str:
            return "".join(f"{r} {a.format(1 - r)}\n" for r in (0, 1) for a in actions)

        cases = {
            PAIR: [],
            ring("irecv {} 0 1e6", "send {} 0 1e6", "waitall"): [],
            ring("irecv -333 -444 10", "send {} 7 5", "waitall"): [],
            ring("irecv {} -444 9", "irecv {} 2 1", "send {} 7 9", "send {} 2 1", "waitall"): [],
            ring("irecv -333 7 10", "send {} 7 5", "waitall"): [],
            ring("bsend {} 0 1e6", "recv {} 0 1e6"): [],
            ring("sendRecv 1e6 {0} 1e6 {0} 0 0"): [],
            ring("recv {} 0 1e6", "send {} 0 1e6"): ["deadlock"],
            ring("send {} 0 1e6", "recv {} 0 1e6"): ["deadlock"],
            "0 bcast 8\n1 bcast 4\n": ["mismatch"],
            "0 send 1 0 8\n1 recv 0 0 4\n": ["mismatch"],
            "0 gather 2 2 0 1 1\n1 gather 2 0 1 1\n0 scatter 2 2 0\n1 scatter 0 2 0\n": [],
        }
        for text, hazards in cases.items():
            with self.subTest(text):
                path = self.write("trace.txt", text)
                report = self.expect("hazard" if hazards else "no-hazard-seen", "check", path)
                self.assertEqual(kinds(report), hazards)
                if not hazards:
                    self.assertGreater(self.expect("no-hazard-seen", "replay", path)["time_s"], 0)

    def test_no_buffer_saves_a_synchronous_send(self) -> None:
        for send, may_be_buffered in (("send", True), ("ssend", False)):
            text = "".join(f"{r} {send} {1 - r} 0 8\n{r} recv {1 - r} 0 8\n" for r in range(2))
            report = self.expect("hazard", "check", self.write("trace.txt", text))
            self.assertEqual("buffered" in str(report["hazards"]), may_be_buffered, report)

    def test_a_guess_at_a_wildcard_proves_no_deadlock(self) -> None:
        for tag in (-444, 1):
            server = "".join(f"0 recv -333 {tag} 8\n0 send {worker} 2 8\n" for worker in (2, 1))
            workers = "".join(f"{rank} send 0 1 8\n{rank} recv 0 2 8\n" for rank in (1, 2))
            report = self.report("check", self.write("trace.txt", server + workers))
            self.assertIn(report["verdict"], ("no-hazard-seen", "inconclusive"), report)

    def test_layout_does_not_matter(self) -> None:
        clean = self.read(PAIR).parts(*SIZES)
        variants = [
            "\ufeff" + PAIR.replace("\n", "\r\n"),
            "Trace of Zoë's run\n\n# comment\n" + PAIR.replace("\n", " # note\n\n"),
            PAIR.replace(" ", ";"),
            PAIR.replace(" ", " \t"),
            PAIR.rstrip(),
            "0 send 1 7 5 1\n1 recv 0 7 10 1",
        ]
        for text in variants:
            with self.subTest(text):
                trace = self.read(text)
                self.assertEqual((trace.parts(*SIZES), trace.texts("warning")), (clean, ""))

    def test_a_cut_file_gives_its_whole_lines(self) -> None:
        for end in ("0 bcast 10", "0 bca", ""):
            with self.subTest(end):
                trace = self.read("1 init\n1 finalize\n0 init\n0 barrier\n" + end)
                self.assertEqual(
                    (trace.parts("kind"), trace.ranks_with("cut")), ([("barrier",)], [0])
                )
                self.assertIn("line 5" if end else "line 4", trace.texts("warning"))

    def test_a_list_knows_its_files_once_they_are_compressed(self) -> None:
        self.write("run/t.txt", "r0.txt\nr1.txt\n")
        self.write("run/r0.txt.gz", gzip.compress(b"0 barrier\n"))
        self.write("run/r1.txt", "1 barrier\n")
        trace = self.imported("run")
        self.assertEqual((len(trace.activities), trace.texts("warning")), (2, ""))

    def test_a_list_counts_each_file_once(self) -> None:
        for rank in range(2):
            self.write(
                f"run/t_files/r{rank}.txt", f"{rank} init\n{rank} barrier\n{rank} finalize\n"
            )
        for prefix in ("t_files", "/elsewhere/run/t_files"):
            listing = self.write("run/t.txt", f"{prefix}/r0.txt\n{prefix}/r1.txt\n")
            for paths in (["run/t.txt"], ["run"], ["run/t.txt", "run/t_files/r1.txt"]):
                with self.subTest(prefix=prefix, paths=paths):
                    trace = self.imported(*paths)
                    self.assertEqual((len(trace.activities), trace.texts("warning")), (2, ""))
        self.write("run/t.txt", "t_files/r0.txt\nt_files/r1.txt\nt_files/r2.txt\n")
        trace = self.imported(listing)
        self.assertEqual((trace.job_size(), trace.ranks_with("present")), (3, [0, 1]))
        self.assertIn("t.txt:3: t_files/r2.txt", trace.texts("warning"))
        self.refusal("import", self.write("other.txt", "notes.txt\n"), cause="a list of files")

    def test_copies_and_other_runs(self) -> None:
        self.write("run/a.txt", PAIR)
        self.write("run/b.txt.gz", gzip.compress(PAIR.encode()))
        self.assertEqual(len(self.imported("run").activities), 2)
        self.write("run/c.txt", "1 barrier\n")
        self.refusal("import", "run", cause="rank 1 is also in")

    def test_the_size_of_the_job_from_one_rank(self) -> None:
        cases = {
            "0 comm_size 8\n0 barrier\n": 8,
            "0 send 4 0 1\n": 5,
            "0 alltoallv 6 1 2 3 3 1 1 1\n": 3,
            "0 alltoallv 6 1 2 3 3 1 1 1 1 1\n": 3,
            "0 gatherv 2 1 2 3 4 0 1 1\n": 4,
        }
        for text, ranks in cases.items():
            with self.subTest(text):
                self.assertEqual(self.read(text).job_size(), ranks)

    def test_bad_lines(self) -> None:
        cases = {
            "0 frobnicate": 'no action "frobnicate"',
            "x barrier": "starts with a rank",
            "9999999 barrier": "starts with a rank",
            "0 compute 1,5": "not a number",
            "0 compute nan": "not a number",
            "0 compute -1": "out of range",
            "0 sleep 1e18": "out of range",
            "0 bcast 1e30": "out of range",
            "0 send 1e9 0 1": "not a whole number",
            "0 send 0.5 0 1": "not a whole number",
            "0 bcast": "takes 1 to 3 arguments, not 0",
            "0 gatherv 1 2": "in a job of 3 ranks",
            "0 location a.c": "a file and a line",
            "0 Startall": "persistent",
        }
        for line, cause in cases.items():
            with self.subTest(line):
                path = self.write("bad.txt", f"2 barrier\n{line}\n")
                self.assertEqual(self.refusal("import", path, cause=cause)["line"], 2)


if __name__ == "__main__":
    unittest.main()
