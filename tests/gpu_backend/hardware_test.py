"""Runs protocols with `gpu`: every call, every fault and the limits."""

import re
from collections.abc import Iterator
from pathlib import Path

from hardware_support import (
    FEW,
    IMPATIENT,
    ONCE,
    PROTOCOLS,
    Build,
    HardwareTest,
    main,
    needs_hardware,
    precompile,
    settings,
)
from support import EARLY_NOTIFY, FINISH_COUNTER, ROOT, kinds, line_of
from traces import assert_well_formed, by_agent

ATOMICS, FAULTS, LOAD, NETWORK, STREAMS = (
    PROTOCOLS / f"{name}.c" for name in ("atomics", "faults", "load", "network", "streams")
)
CROWDED, CUDA, HOST_FAULTS, MESSAGES, REMOTE, THREADS = (
    PROTOCOLS / f"{name}.c"
    for name in ("crowded", "cuda", "host_faults", "messages", "remote", "threads")
)
BUNDLED = sorted([*ROOT.glob("protocols/*.c"), *ROOT.glob("protocols/bugs/*.c")])
SERIAL, TIGHT, ROOMY = settings(serial=1), settings(seats=2), settings(seats=3)
INDEPENDENT = settings(serial=1, seats=1, waits=0)
WIDE, FULL_BLOCKS = settings(ranks=16, senders=2, receivers=2), settings(
    ranks=4, blocks=4, warps=32
)
LONG, SILENT = settings(compute_ms=400), settings(plain_reads=1000000)
TALKATIVE, RESTLESS = settings(messages=35000), settings(launches=2500)
TOO_WIDE, TOO_MANY = settings(blocks=4096, warps=32), settings(ranks=200)
ENDLESS = settings(compute_ms=10000, launches=100)


def builds() -> Iterator[Build]:
    for path in BUNDLED:
        yield path, []
    for path in sorted(PROTOCOLS.glob("*.c")):
        yield path, []
        choice = re.search(r'CT_CHOICE\(variant, "[^"]*",([^)]*)', path.read_text())
        for name in re.findall(r"\w+", choice[1])[1:] if choice else []:
            yield path, settings(variant=name.replace("_", "-"))
    yield from ((CROWDED, limit) for limit in (SERIAL, TIGHT, ROOMY, INDEPENDENT))
    for load in (LONG, SILENT, TALKATIVE, RESTLESS, TOO_WIDE, TOO_MANY, ENDLESS):
        yield LOAD, load
    yield FINISH_COUNTER, settings(variant="early-notify")
    yield FINISH_COUNTER, WIDE
    yield ATOMICS, FULL_BLOCKS


def setUpModule() -> None:
    precompile(builds())


class FinishCounterTest(HardwareTest):
    def test_many_ranks_and_warps(self) -> None:
        self.passes(FINISH_COUNTER, *WIDE, *FEW)

    def test_early_notify_hangs_with_delays(self) -> None:
        report, events = self.run_traced("hazard", *EARLY_NOTIFY, "--runs", "200")
        self.assertEqual((kinds(report), report["runs"]), (["deadlock"], 200))
        waiter = report["hazards"][0]["accesses"][0]
        self.assertEqual(waiter["line"], line_of(FINISH_COUNTER, "ct_wait_fetch"))
        self.assertRegex(waiter["action"], r"waits for sig\[.*it holds 0")
        assert_well_formed(self, events)
        self.assertTrue(any("timed_out" in event for event in events))

    @needs_hardware
    def test_early_notify_passes_without_delays(self) -> None:
        self.passes(*EARLY_NOTIFY, "--max-delay", "0", *FEW)

    @needs_hardware
    def test_unordered_fabric_lets_the_signal_overtake(self) -> None:
        hazard = self.fails("assertion", "finish-counter", "--fabric", "unordered")
        self.assertEqual(hazard["accesses"][0]["line"], line_of(FINISH_COUNTER, "row.payload =="))


class TrafficTest(HardwareTest):
    def test_a_jobs_sizes_and_skew_drive_a_protocol(self) -> None:
        for protocol, job in (("finish-counter", "moe-4"), ("ps-merge", "ddp-2")):
            with self.subTest(protocol):
                self.passes(protocol, "--traffic", ROOT / "traces" / "samples" / job, "--runs", "3")
                self.expect("no-hazard-seen", "check", "run.jsonl")


class CallsTest(HardwareTest):
    def test_every_call_works_and_is_recorded(self) -> None:
        events = []
        for path in (ATOMICS, NETWORK, STREAMS, CUDA, MESSAGES, REMOTE, THREADS):
            with self.subTest(path.name):
                events += self.passes_and_checks(path, "--runs", "20")
        calls = """load store add fetch_add exchange compare_exchange wait wait_fetch fence put
            put_nbi put_signal put_signal_nbi signal get get_nbi use_queue net_fence quiet sync_all
            sync_block sync_grid follow_posts bulk_copy bulk_wait proxy_fence trigger_launch
            wait_for_predecessor stream_create stream_sync stream_query device_sync launch
            launch_early launch_host event_create event_wait event_query memcpy memset
            begin_capture end_capture graph_launch alloc record_stream free enqueue send ssend
            isend recv irecv request_wait request_test barrier broadcast all_gather all_to_all
            all_reduce reduce_scatter spawn join lock unlock push pop try_pop compute choose output
            exit"""
        self.assertEqual({event["op"] for event in events}, set(calls.split()))
        enqueued = """store wait event_record event_wait memcpy memset send isend recv irecv
            request_wait barrier all_reduce"""
        self.assertEqual({event.get("work") for event in events}, {None, *enqueued.split()})
        sends = (event for event in events if event["op"] in ("send", "isend"))
        self.assertEqual({event.get("choice", 0) for event in sends}, {0, 1})

    def test_missing_orderings_do_harm(self) -> None:
        broken = {
            CUDA: ("no-event", "no-copy-sync", "no-predecessor", "no-record-stream"),
            MESSAGES: ("no-sync",),
            REMOTE: ("no-quiet", "no-bulk-wait"),
            THREADS: ("no-lock",),
            STREAMS: ("non-blocking",),
        }
        for path, variants in broken.items():
            for variant in variants:
                with self.subTest(variant):
                    self.fails("assertion", path, *settings(variant=variant), "--runs", "50")

    def test_a_crowded_gpu_hangs_in_some_orders(self) -> None:
        for limit, words in ((SERIAL, "its turn"), (TIGHT, "room on a multiprocessor")):
            with self.subTest(words):
                report = self.expect("hazard", "gpu", CROWDED, *limit, "--runs", "30")
                self.assertEqual(kinds(report), ["deadlock"])
                self.assertLess(report["failed_runs"], 30)
                actions = [moment["action"] for moment in report["hazards"][0]["accesses"]]
                self.assertIn(words, " ".join(actions))
        self.passes_and_checks(CROWDED, *ROOMY, *FEW)
        self.passes_and_checks(CROWDED, *INDEPENDENT, *FEW)

    def test_full_blocks(self) -> None:
        self.passes(ATOMICS, *FULL_BLOCKS, "--runs", "3")

    def test_more_buffers_than_constant_memory_describes(self) -> None:
        source = (
            '#include <crosstalk/protocol.h>\nCT_PROTOCOL("many buffers");\n'
            'CT_PARAM(ranks, 2, 2, 2, "");\nCT_PARAM(word, 0, 0, 1, "1 is out of bounds");\n'
            + "".join(f"CT_BUFFER(flag{number}, int[1]);\n" for number in range(40))
            + "CT_KERNEL(swap) { ct_signal(flag39, CT_SIGNAL_SET, 1, 1 - ct_rank());\n"
            "    ct_wait(flag39 + word, CT_EQ, 1, CT_ACQUIRE, CT_SYS); }\n"
            "CT_MAIN() { ct_launch(swap, 1, 1, CT_DEFAULT_STREAM); ct_device_sync(); }\n"
        )
        self.write("many.c", source)
        self.passes("many.c", *ONCE)
        self.assertIn("flag39", self.fails("misuse", "many.c", "-p", "word=1", *ONCE)["summary"])

    def test_outputs_and_agent_names(self) -> None:
        events = self.passes(STREAMS, *ONCE)
        outputs = {
            event["text"]: (event["type"], int(event["result"]))
            for event in events
            if event["op"] == "output"
        }
        self.assertEqual(outputs["tenth"], ("f32", 0x3DCCCCCD))
        self.assertEqual(outputs["third"], ("f64", 0x3FD5555555555555))
        self.assertEqual((outputs["all"][0], outputs["all"][1] % 2**64), ("u64", 2**64 - 1))
        self.assertEqual(outputs["unfused"], ("f32", 0))
        launches = {agent[2:4] for agent in by_agent(events) if agent[1] == "warp"}
        self.assertEqual(launches, {(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)})

    def test_a_seed_fixes_the_choices(self) -> None:
        def picks(seed: str) -> set[tuple[int, int]]:
            events = self.passes(FAULTS, "-p", "variant=chosen-output", *ONCE, "--seed", seed)
            return {(event["rank"], event["result"]) for event in events if event["op"] == "choose"}

        first = picks("1")
        self.assertEqual(first, picks("1"))
        self.assertNotEqual(first, picks("2"))

    @needs_hardware
    def test_nic_reorders_only_what_it_may(self) -> None:
        self.passes(NETWORK, "-p", "variant=no-fence", "--fabric", "ordered", *FEW)
        self.fails("assertion", NETWORK, "-p", "variant=no-fence")
        self.fails("assertion", NETWORK, "-p", "variant=two-queues", "--fabric", "ordered")

    def test_nic_reads_sources_late(self) -> None:
        self.fails("assertion", NETWORK, "-p", "variant=no-quiet", "--fabric", "ordered")


class FaultsTest(HardwareTest):
    def expect_faults(
        self, kind: str, words: dict[str, str], runs: int = 2, path: Path = FAULTS
    ) -> None:
        """Each variant is reported at its marked line, with these words."""
        for variant, text in words.items():
            with self.subTest(variant):
                arguments = ("-p", f"variant={variant}", "--runs", str(runs), *IMPATIENT)
                hazard = self.fails(kind, path, *arguments, "-o", "run.jsonl")
                first = hazard["accesses"][0]
                self.assertIn(text, f"{hazard['summary']} {first['action']}")
                self.assertEqual(first["line"], line_of(path, f"/* {variant} */"))

    def test_hangs(self) -> None:
        words = {
            "lost-signal": "word[2] == 8; it holds 7",
            "polling": "spins on word[0]",
            "kernel-loop": "neither calls nor returns",
            "host-wait": "waits for pinned",
            "host-barrier": "at a barrier",
            "host-loop": "loops here",
        }
        self.expect_faults("deadlock", words)

    def test_long_delays_do_not_hide_a_stuck_poll(self) -> None:
        for path, variant in ((FAULTS, "polling"), (HOST_FAULTS, "query-loop")):
            with self.subTest(variant):
                limits = (
                    "--runs",
                    "3",
                    "--delays",
                    "random",
                    "--max-delay",
                    "5ms",
                    "--time-limit",
                    "10",
                    *IMPATIENT,
                )
                report = self.expect("hazard", "gpu", path, *settings(variant=variant), *limits)
                self.assertEqual((kinds(report), report["failed_runs"]), (["deadlock"], 3))

    def test_hangs_of_streams_and_messages(self) -> None:
        words = {
            "head-to-head": "to receive word[0]",
            "stream-value": "word[0] == 8; it holds 7",
            "stream-receive": "waits for a message from rank",
            "query-loop": "spins until request 2",
            "empty-queue": "waits for an item in queue",
        }
        self.expect_faults("deadlock", words, runs=1, path=HOST_FAULTS)

    def test_calls_that_disagree(self) -> None:
        words = {"long-message": "8 bytes meets a receive of 4", "other-collective": "parts of"}
        self.expect_faults("mismatch", words, path=HOST_FAULTS)

    def test_misuse_of_handles(self) -> None:
        words = {
            "waited-twice": "already been waited for",
            "double-free": "is not allocated",
            "unjoined-capture": "has not waited for it",
            "cuda-in-callback": "a host function must not",
            "stray-unlock": "does not hold",
            "wild-copy": "target of ct_memcpy is not in a buffer",
        }
        self.expect_faults("misuse", words, path=HOST_FAULTS)

    def test_misuse(self) -> None:
        words = {
            "bad-order": "ct_store cannot have the order acquire",
            "bad-peer": "the peer is 2",
            "bad-peer-address": "the rank of ct_peer is -1",
            "put-overrun": "8 bytes at offset 12 of word",
            "atomic-overrun": "4 bytes at offset 16 of word",
            "local-nbi": "source of ct_put_nbi is not in a buffer",
            "host-call": "for host threads",
            "host-crash": "crashed",
            "host-atomic": "device memory",
            "bad-stream": "no stream 5",
            "kernel-call": "for kernels",
        }
        self.expect_faults("misuse", words)

    @needs_hardware
    def test_a_host_thread_cannot_touch_device_memory(self) -> None:
        self.expect_faults("misuse", {"host-touch": "touches word"})

    def test_checks(self) -> None:
        words = {"kernel-check": "a kernel's", "host-check": "the host's", "poison": "not zero"}
        self.expect_faults("assertion", words)

    def test_outputs_that_differ(self) -> None:
        words = {"chosen-output": "has other bits", "rare-output": "is missing"}
        self.expect_faults("nondeterminism", words, runs=8)

    @needs_hardware
    def test_crashes_leave_the_gpu_usable(self) -> None:
        for variant in ("kernel-crash", "host-overflow"):
            hazard = self.fails("misuse", FAULTS, "-p", f"variant={variant}", *ONCE)
            self.assertIn("crashed", hazard["summary"])
        self.passes(FAULTS, *ONCE)

    def test_barriers_that_a_hang_broke_did_not_return(self) -> None:
        _, events = self.run_traced("hazard", FAULTS, "-p", "variant=lost-signal", *ONCE)
        assert_well_formed(self, events)
        given_up = sorted(event["op"] for event in events if "timed_out" in event)
        one_rank = ["device_sync", "sync_block", "sync_grid", "sync_grid", "wait"]
        self.assertEqual(given_up, sorted(2 * one_rank))


class BundledTest(HardwareTest):
    def test_safe_forms_never_fail(self) -> None:
        self.assertTrue(BUNDLED)
        for path in BUNDLED:
            with self.subTest(path.name):
                self.passes_and_checks(path, "--runs", "20")


class LimitsTest(HardwareTest):
    def test_long_work_is_no_hang(self) -> None:
        self.passes(LOAD, *LONG, *ONCE, *IMPATIENT)
        self.passes(LOAD, *SILENT, *ONCE, "--timeout", "20s")

    def test_full_stores_grow(self) -> None:
        events = self.passes(LOAD, *TALKATIVE, *ONCE)
        self.assertEqual(sum(event["op"] == "put_signal" for event in events), 70000)
        self.passes(LOAD, *RESTLESS, *ONCE)

    @needs_hardware
    def test_what_cannot_be_resident_is_an_error(self) -> None:
        self.refusal("gpu", LOAD, *TOO_WIDE, *ONCE, *IMPATIENT, cause="does not fit on the GPU")
        self.refusal("gpu", LOAD, *TOO_MANY, *ONCE, *IMPATIENT, cause="streams", remedy="fewer")

    def test_time_limit(self) -> None:
        report = self.expect("inconclusive", "gpu", LOAD, *ENDLESS, "--time-limit", "0.2")
        self.assertEqual(report["runs"], 0)


if __name__ == "__main__":
    main()
