"""SQLite exports of Nsight Systems."""

import json
import sqlite3
import struct
import tarfile
import unittest
from collections import Counter
from contextlib import closing
from pathlib import Path

from imported import NONE, UNKNOWN, ImportTest, duration
from shared_traces import PUBLIC, RECORDINGS, needs_shared
from support import kinds

CUPTI = "CUPTI_ACTIVITY_KIND_"
EPOCH_NS = 1_700_000_000_000_000_000
NO_ID = 2**32 - 1
COMMUNICATOR = 0xFEDCBA9876543210
FIELDS = {
    "id": ("NCCL communicator ID", "Q"),
    "bytes": ("Message size [bytes]", "Q"),
    "peer": ("Peer rank", "i"),
    "root": ("Root", "i"),
    "size": ("No. of ranks", "i"),
    "rank": ("Rank", "i"),
    "op": ("Reduction operation", "i"),
}
SIZES = ("kind", "peer", "input_bytes", "output_bytes")
Value = int | str | bytes | None


class Export:
    """Builds a database with only the tables and columns that it is given."""

    def __init__(self, as_json: bool = False) -> None:
        self.tables: dict[str, list[dict[str, Value]]] = {}
        self.as_json = as_json
        self.pid = self.now = self.count = 0
        self.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=EPOCH_NS)

    def add(self, table: str, **row: Value) -> None:
        self.tables.setdefault(table, []).append(row)

    def string(self, value: str) -> int:
        self.count += 1
        self.add("StringIds", id=self.count, value=value)
        return self.count

    def process(self, pid: int) -> "Export":
        self.pid, self.now = 1 << 48 | pid << 24, 1_000_000
        return self

    def host_row(self, table: str, start: int, **row: Value) -> None:
        self.now += 1000
        self.add(table, start=start, end=self.now, globalTid=self.pid | 5, **row)
        self.now += 1000

    def call(self, name: str) -> int:
        id = self.string(name)
        self.host_row(CUPTI + "RUNTIME", self.now, correlationId=id, nameId=id)
        return id

    def work(self, table: str, device: int = 0, stream: int = 7, **row: Value) -> None:
        ids = dict(correlationId=self.call("cudaLaunchKernel_v7000"), globalPid=self.pid)
        place = dict(deviceId=device, contextId=device + 1, streamId=stream + 100 * device)
        self.add(CUPTI + table, start=self.now, end=self.now + 900, **ids, **place, **row)

    def kernel(self, name: str = "gemm", device: int = 0, stream: int = 7) -> "Export":
        self.work("KERNEL", device, stream, shortName=self.string(name))
        return self

    def sync(self, table: str, call: str, stream: int, event: int) -> None:
        ids = dict(correlationId=self.call(call), globalPid=self.pid)
        self.add(CUPTI + table, deviceId=0, contextId=1, streamId=stream, eventId=event, **ids)

    def nccl(self, name: str, kernel: str = "", **payload: int) -> None:
        start = self.now
        if kernel:
            self.kernel(f"ncclDevKernel_{kernel}")
        schema, data = self.string("schema"), b""
        for key, value in payload.items():
            label, code = FIELDS[key]
            self.add(
                "NVTX_PAYLOAD_SCHEMA_ENTRIES", schemaId=schema, name=label, offset=len(data) or None
            )
            data += struct.pack("<" + code, value)
        blob = struct.pack("<4Q", 1, schema, len(data), 32 + len(data)) + data
        text = json.dumps({FIELDS[key][0]: value for key, value in payload.items()})
        given: dict[str, Value] = {"jsonText": text} if self.as_json else {"binaryData": blob}
        self.host_row("NVTX_EVENTS", start, textId=self.string(name), **given)

    def exchange(self, **payload: int) -> None:
        self.nccl("ncclGroupStart")
        self.nccl("ncclSend", "", **payload)
        self.nccl("ncclRecv", "", **payload)
        self.nccl("ncclGroupEnd", "SendRecv")

    def setting(self, **variables: int) -> "Export":
        for name, value in variables.items():
            text = f'{name}="{value}"'
            self.add("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value=text)
        return self

    def save(self, path: Path, script: str = "") -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA synchronous = OFF")
            for table, rows in self.tables.items():
                columns = sorted({column for row in rows for column in row})
                database.execute(f"CREATE TABLE {table} ({', '.join(map(json.dumps, columns))})")
                database.executemany(
                    f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                    [[row.get(column) for column in columns] for row in rows],
                )
            database.commit()
            database.executescript(script)
        return path


class NsightTest(ImportTest):
    def setUp(self) -> None:
        super().setUp()
        self.path = self.folder / "a report #1?.sqlite"

    def assert_healthy_and_replayed(self, path: Path) -> None:
        report = self.expect("no-hazard-seen", "replay", path)
        self.assertAlmostEqual(report["time_s"] / report["trace"]["recorded_time_s"], 1, delta=0.03)
        self.expect("no-hazard-seen", "check", path)

    @needs_shared
    def test_facts_of_the_public_export(self) -> None:
        path = PUBLIC / "nsys" / "alltoall-2gpu.sqlite.gz"
        trace = self.imported(path)
        kernels, copies = trace.all("kernel"), trace.all("copy")
        nccl = [kernel for kernel in kernels if kernel["parts"]]
        self.assertEqual(trace.job_size(), 2)
        self.assertEqual((len(kernels), sum(map(duration, kernels))), (4010, 535200650))
        self.assertEqual((len(nccl), sum(map(duration, nccl))), (66, 25401752))
        self.assertEqual((len(copies), sum(copy["amount"] for copy in copies)), (1020, 8046134544))
        starts, ends = zip(*(kernel["run"] for kernel in kernels))
        self.assertEqual(max(ends) - min(starts), 299877006)
        # Each rank's first was launched before the recording.
        self.assertEqual(Counter(trace.parts("kind")), {("all_to_all",): 64, ("exchange",): 2})
        self.assert_healthy_and_replayed(path)

    def test_a_recorded_job(self) -> None:
        with tarfile.open(RECORDINGS / "mixed-nsight-4.tar.gz") as archive:
            member = archive.extractfile("mixed-nsight-4/report.sqlite")
            assert member
            path = self.write("report.sqlite", member.read())
        trace = self.imported(path)
        kernels = Counter(kernel["rank"] for kernel in trace.all("kernel"))
        self.assertEqual(kernels, {0: 142, 1: 148, 2: 148, 3: 142})
        self.assertEqual(
            [len(trace.parts("kind", rank=rank)) for rank in range(4)], [55, 61, 61, 55]
        )
        self.assertEqual(
            Counter(step["number"] for step in trace.all("step")), dict.fromkeys(range(6), 4)
        )
        self.assert_healthy_and_replayed(path)
        part = self.expect("no-hazard-seen", "replay", path, "--step", "3")
        self.assertEqual(part["trace"]["kernels"], 94)

    def test_work_and_what_orders_it(self) -> None:
        export = Export().process(10).kernel()
        export.add("TARGET_INFO_SYSTEM_ENV", name="Hostname", value="nœud")
        export.sync("CUDA_EVENT", "cudaEventRecord_v3020", 7, 3)
        export.sync("SYNCHRONIZATION", "cudaStreamWaitEvent_v3020", 8, 3)
        export.work("MEMCPY", stream=8, bytes=64, copyKind=2)
        export.work("MEMCPY", bytes=4096, copyKind=11)
        export.work("MEMSET", bytes=16)
        export.work("GRAPH_TRACE")
        export.sync("SYNCHRONIZATION", "cudaStreamSynchronize_v3020", 8, NO_ID)
        export.sync("SYNCHRONIZATION", "cudaDeviceSynchronize_v3020", NO_ID, NO_ID)
        trace = self.imported(export.save(self.path))
        event = trace.all("record")[0]["amount"]
        self.assertEqual(
            [(one["is"], one["stream"], one.get("amount")) for one in trace.activities],
            [
                ("kernel", "7", None),
                ("record", "7", event),
                ("wait", "8", event),
                ("copy", "8", 64),
                ("fill", "7", 16),
                ("kernel", "7", None),
                ("sync_stream", "8", None),
                ("sync_device", None, None),
            ],
        )
        base = int(trace.all("workload")[0]["base_ns"])
        self.assertEqual(base + trace.activities[0]["run"][0], EPOCH_NS + 1_002_000)
        self.assertEqual(trace.all("rank")[0]["host"], "nœud")
        self.assertIn("--cuda-graph-trace=node", trace.texts("caveat"))

    def test_payloads(self) -> None:
        """The communicator's ranks are in the opposite order to the job's."""
        for as_json in (False, True):
            export = Export(as_json)
            for rank in range(2):
                export.process(10 + rank).add("MPI_RANKS", globalTid=export.pid | 5, rank=rank)
                export.nccl("ncclCommInitRankConfig", id=COMMUNICATOR, size=2, rank=1 - rank)
                export.nccl("ncclAllReduce", "Generic", id=COMMUNICATOR, bytes=64, op=2)
                export.nccl("ncclAllReduce", id=1, bytes=1)
                export.nccl("ncclAllGather", "AllGather", id=COMMUNICATOR, bytes=8)
                export.nccl("ncclReduceScatter", "ReduceScatter", id=COMMUNICATOR, bytes=8)
                export.nccl("ncclBroadcast", "Broadcast", id=COMMUNICATOR, bytes=4, root=0)
                export.exchange(id=COMMUNICATOR, bytes=32, peer=rank)
                start = export.now
                export.exchange(id=COMMUNICATOR, bytes=32 + rank, peer=rank)
                export.host_row("NVTX_EVENTS", start, text="nccl:all_to_all, op_id = 3")
            trace = self.imported(export.save(self.path))
            self.assertEqual(
                trace.parts(*SIZES, rank=0),
                [
                    ("all_reduce", NONE, 64, 64),
                    ("all_gather", NONE, 8, 16),
                    ("reduce_scatter", NONE, 16, 8),
                    ("broadcast", 1, 4, 4),
                    ("send", 1, 32, 0),
                    ("receive", 1, 0, 32),
                    ("all_to_all", NONE, 32, 32),
                ],
            )
            group = trace.all("group")[0]
            self.assertEqual((group["name"], group["members"]), (hex(COMMUNICATOR), [1, 0]))
            self.assertEqual(set(trace.parts("group")), {(group["id"],)})
            self.assertEqual(trace.parts("reduction")[0], ("max",))

    def test_payloads_show_a_mismatch(self) -> None:
        for odd_size, hazards in ((64, []), (32, ["mismatch"])):
            export = Export()
            for rank in range(3):
                export.process(10 + rank).nccl("ncclCommInitRank", id=9, size=3, rank=rank)
                for size in (8, 16, 24, odd_size if rank == 1 else 64):
                    export.nccl("ncclAllReduce", "AllReduce", id=9, bytes=size)
            self.assertEqual(kinds(self.report("check", export.save(self.path))), hazards)

    def test_a_communicator_made_before_the_recording(self) -> None:
        export = Export()
        export.process(10).kernel()
        export.process(11).exchange(id=9, bytes=4, peer=1)
        export.process(12).exchange(id=9, bytes=4, peer=0)
        export.exchange(id=8, bytes=4, peer=5)
        trace = self.imported(export.save(self.path))
        self.assertEqual(trace.parts("kind", "peer", rank=0), [("send", 1), ("receive", 1)])
        self.assertEqual(trace.parts(*SIZES, rank=1)[2:], [("exchange", UNKNOWN, 4, 4)])
        self.assertTrue(trace.all("group")[0]["guessed"])

    def test_kinds_without_payloads(self) -> None:
        export = Export().process(10).kernel("ncclKernel_AllReduce_RING_LL_Sum_float")
        export.kernel("reduce_kernel").nccl("ncclRecv", "SendRecv")
        export.exchange()
        export.nccl("ncclGroupStart")
        export.nccl("ncclBroadcast")
        export.nccl("ncclBroadcast")
        export.nccl("ncclGroupEnd", "Broadcast")
        trace = self.imported(export.save(self.path))
        expected = ["all_reduce", "receive", "exchange", "broadcast", "broadcast"]
        self.assertEqual(trace.parts("kind", "group"), [(kind, UNKNOWN) for kind in expected])
        self.assertIn("--include-blobs", trace.texts("caveat"))

    def test_gpus_are_ranks(self) -> None:
        def names(export: Export) -> list[list[str]]:
            trace = self.imported(export.save(self.path))
            ranks = trace.ranks_with("present")
            return [[one["name"] for one in trace.of_rank(rank)] for rank in ranks]

        self.assertEqual(names(Export().process(1).kernel("b", 1).kernel("a", 0)), [["a"], ["b"]])
        export = Export().process(1).kernel("stray", 0).kernel("nccl_b", 1)
        export.process(2).kernel("nccl_a", 0).process(3).call("cudaDeviceSynchronize")
        self.assertEqual(names(export), [["nccl_a"], ["stray", "nccl_b"]])

    def test_ranks_of_separate_files(self) -> None:
        cases: list[tuple[list[str], list[dict[str, int]], list[int], int]] = [
            (["a", "b"], [dict(RANK=3, WORLD_SIZE=8, SLURM_PROCID=0), dict(RANK=1)], [3, 1], 8),
            (["a", "b"], [dict(OMPI_COMM_WORLD_RANK=1), dict(SLURM_PROCID=0)], [1, 0], 2),
            (["x_rank5", "y_rank2"], [dict(LOCAL_RANK=0), dict(LOCAL_RANK=1)], [5, 2], 6),
            (["report10", "report9"], [dict(RANK=0), dict(RANK=0)], [1, 0], 2),
        ]
        for i, (names, settings, ranks, count) in enumerate(cases):
            with self.subTest(names):
                for pid, (name, variables) in enumerate(zip(names, settings)):
                    export = Export().process(pid).kernel(name).setting(**variables)
                    export.save(self.folder / str(i) / f"{name}.sqlite")
                trace = self.imported(str(i))
                found = {one["name"]: one["rank"] for one in trace.activities}
                self.assertEqual(found, dict(zip(names, ranks)))
                self.assertEqual(trace.job_size(), count)

    def test_mpi_calls(self) -> None:
        export = Export()

        def mpi(table: str, name: str, start: int | None = None, **row: int) -> None:
            start = start or export.now
            export.host_row(f"MPI_{table}_EVENTS", start, textId=export.string(name), **row)

        for rank in range(2):
            export.process(20 - rank).add("MPI_RANKS", globalTid=export.pid | 5, rank=rank)
            message = dict(commHandle=rank, remoteRank=1 - rank, tag=3, size=8)
            mpi("P2P", "MPI_Irecv", requestHandle=1, **message)
            mpi("P2P", ("MPI_Isend", "MPI_Issend")[rank], requestHandle=2, **message)
            start = export.kernel().now
            for request in (1, 2):
                export.now = start
                mpi("START_WAIT", "MPI_Waitall", requestHandle=request)
            mpi("COLLECTIVES", "MPI_Allreduce", commHandle=rank, size=16)
            export.kernel()
        trace = self.imported(export.save(self.path))
        order = ["MPI_Irecv", "MPI_Isend", "gemm", "MPI_Waitall", "MPI_Allreduce", "gemm"]
        activities = trace.of_rank(0)
        self.assertEqual([one["name"] for one in activities], order)
        self.assertEqual(activities[3]["after"], [activities[0]["n"], activities[1]["n"]])
        self.assertEqual(trace.parts("peer", rank=0), [(1,), (1,), (NONE,)])
        sends = [trace.parts("synchronous", rank=rank)[1] for rank in range(2)]
        self.assertEqual(sends, [(UNKNOWN,), (True,)])
        self.assert_healthy_and_replayed(self.path)

    def test_steps(self) -> None:
        export = Export().process(1).kernel()
        steps = ["ProfilerStep#1", "step 2", "Iteration: 3", "train_step_4, op_id = 9"]
        for text in steps + ["step", "stepper 5", "step 6 forward", "step " + "9" * 30]:
            export.host_row("NVTX_EVENTS", export.now, text=text)
        trace = self.imported(export.save(self.path))
        self.assertEqual([step["number"] for step in trace.all("step")], [1, 2, 3, 4])

    def test_a_cut_database(self) -> None:
        export = Export().process(1)
        for _ in range(2000):
            export.kernel()
        whole = export.save(self.path).read_bytes()
        trace = self.imported(self.write("cut.sqlite", whole[:-10_000]))
        self.assertTrue(1000 < len(trace.activities) < 2000)
        self.assertEqual(set(map(duration, trace.activities)), {900})
        self.assertEqual(trace.ranks_with("cut"), [0])
        self.assertNotIn("waits", trace.all("workload")[0]["traits"])
        self.assertIn(f"cut short at byte {len(whole) - 10_000}", trace.texts("warning"))
        self.refusal("import", self.write("cut.sqlite", whole[:9000]), cause="cut short at byte")
        self.refusal("import", self.write("cut.sqlite", whole[:50]), cause="database")

    def test_nothing_in_the_database_runs(self) -> None:
        endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n)"
        script = f"""
            PRAGMA journal_mode = WAL;
            CREATE VIEW NVTX_EVENTS AS {endless} SELECT max(x) AS start FROM n;
            ALTER TABLE {CUPTI}KERNEL ADD COLUMN demangledName AS (shortName + 1);"""
        Export().process(1).kernel("first").kernel("second").save(self.path, script)
        before = self.path.read_bytes()
        names = [one["name"] for one in self.imported(self.path).activities]
        self.assertEqual(names, ["first", "second"])
        self.assertEqual(
            (list(self.folder.iterdir()), self.path.read_bytes()), ([self.path], before)
        )

    def test_bad_rows_and_useless_databases(self) -> None:
        export = Export().process(1).kernel()
        spans: list[tuple[Value, Value]] = [
            (5, 4),
            (None, 4),
            ("x", "y"),
            (-(2**63), 2**63 - 1),
        ]
        for start, end in spans:
            export.add(CUPTI + "KERNEL", start=start, end=end)
        trace = self.imported(export.save(self.path))
        self.assertEqual(len(trace.activities), 1)
        self.assertIn("left out (4)", trace.texts("warning"))
        self.refusal("import", Export().save(self.path), cause="no export of Nsight")
        export = Export()
        export.string("name")
        self.refusal("import", export.save(self.path), cause="without GPU work")

    def test_copies_and_other_runs(self) -> None:
        export = Export().process(1).kernel()
        export.save(self.folder / "a.sqlite")
        export.save(self.folder / "b.sqlite")
        self.assertEqual(len(self.imported(self.folder).activities), 1)
        export.tables["TARGET_INFO_SESSION_START_TIME"] = [dict(utcEpochNs=EPOCH_NS + 10**12)]
        export.save(self.folder / "b.sqlite")
        self.assertIn("are they of one run?", self.imported(self.folder).texts("warning"))


if __name__ == "__main__":
    unittest.main()
