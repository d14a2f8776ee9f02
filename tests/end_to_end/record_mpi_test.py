"""Records CPU-only programs under real Open MPI, and checks them."""

import json
import re
import shutil
import subprocess
import time
import unittest

from recording_support import BUILD, RecordTest, of_kind
from support import HANG_SECONDS, MPIRUN, ROOT, TOOL, Argument, Json, kinds, line_of

PROGRAMS = ROOT / "tests" / "traces" / "record" / "mpi"
CASES = BUILD / "mpi_cases"
# These spare each start a search for networks, and each abort a pause.
QUICK = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def job(ranks: int, *command: Argument) -> tuple[Argument, ...]:
    return (*MPIRUN, "-n", str(ranks), *command)


def addresses_of(access: Json) -> list[int]:
    block, *levels = access.get("strides", [access["bytes"]])
    addresses = list(range(access["address"], access["address"] + block))
    for count, step in zip(levels[::2], levels[1::2]):
        addresses = [address + i * step for address in addresses for i in range(count)]
    return addresses


@unittest.skipUnless(shutil.which("mpirun") and CASES.exists(), "needs Open MPI")
class MpiTest(RecordTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment.update(QUICK)

    def assert_names(self, finding: Json, *comments: str) -> None:
        for comment in comments:
            line = line_of(PROGRAMS / "cases.c", f"/* {comment} */")
            self.assertRegex(json.dumps(finding), rf'cases\.c", "line": {line}\b')

    def test_hazards_and_their_fixes(self) -> None:
        def check(case: tuple[str, int, str, list[str]]) -> None:
            name, ranks, kind, comments = case
            self.assertEqual(self.record(*job(ranks, CASES, name), into=name).code, 0)
            report = self.expect("hazard", "check", name)
            self.assertEqual(kinds(report), [kind])
            self.assert_names(report["hazards"][0], *comments)
            self.record(*job(ranks, CASES, name, "fixed"), into=f"{name}-fixed")
            fixed = self.expect("no-hazard-seen", "check", f"{name}-fixed")
            self.assertFalse(fixed.get("possible_hazards"))

        cases = [
            ("send-send", 2, "deadlock", ["both send first"]),
            ("overlap", 2, "overwrite", ["first half", "second half"]),
            ("wrong-request", 2, "overwrite", ["still sending", "refills"]),
            ("any-source", 3, "nondeterminism", ["anyone"]),
            ("halo", 2, "stale-read", ["ghosts", "edge"]),
            ("alias", 2, "misuse", ["aliased"]),
            ("displacements", 2, "misuse", ["blocks overlap"]),
            ("start-all", 2, "stale-read", ["starts both"]),
        ]
        self.for_each(cases, check)

    def test_findings_say_which_bytes_and_which_request(self) -> None:
        self.record(*job(2, CASES, "halo"))
        self.merged()
        for target in ("run", "run.jsonl"):
            report = json.dumps(self.expect("hazard", "check", target))
            self.assertIn("MPI_Irecv writes 100 blocks of 8 bytes", report)
        self.record(*job(2, CASES, "start-all"), into="started")
        report = json.dumps(self.expect("hazard", "check", "started"))
        self.assertRegex(report, "receive from rank . with tag 5.*send to rank . with tag 5")

    def test_datatypes_are_recorded_as_the_bytes_that_they_fill(self) -> None:
        filled = self.record(*job(1, BUILD / "mpi_datatypes")).stdout.splitlines()
        calls = of_kind(self.merged(), "communicate")
        self.assertEqual((len(calls), len(filled)), (400, 400))
        known = 0
        for call, line in zip(calls, filled):
            writes = [part for part in call["parts"] if part["kind"] == "write"]
            recorded = {address for access in writes for address in addresses_of(access)}
            real = {int(word) for word in line.split()}
            is_known = all("strides" in access or "exact" in access for access in writes)
            self.assertTrue(real == recorded if is_known else real <= recorded, writes)
            known += is_known
        self.assertGreater(known, 370)

    def test_a_cancelled_receive_may_be_freed(self) -> None:
        self.record(*job(2, CASES, "cancel"))
        self.assertFalse(self.expect("no-hazard-seen", "check", "run").get("possible_hazards"))

    def test_a_wait_for_an_unseen_call_might_synchronise(self) -> None:
        self.record(*job(3, CASES, "unseen-barrier"))
        self.assertEqual(self.expect("no-hazard-seen", "check", "run")["unmodelled_calls"], 6)

    def test_an_abort_is_named(self) -> None:
        self.assertEqual(self.record(*job(2, CASES, "aborts")).code, 7)
        (finding,) = self.expect("inconclusive", "check", "run")["possible_hazards"]
        self.assertIn("ended the job with MPI_Abort", json.dumps(finding))
        self.assert_names(finding, "gives up")

    def test_a_poll_proves_no_deadlock(self) -> None:
        self.record(*job(2, CASES, "polls"))
        self.expect("no-hazard-seen", "check", "run")

    def test_every_call(self) -> None:
        command = job(3, BUILD / "mpi_every_call")
        plain, recorded = self.execute(command), self.record(*command)
        self.assertRegex(plain.stdout, r"^(\w{8}\s){3}$")
        self.assertEqual((recorded.code, recorded.stdout), (plain.code, plain.stdout))
        self.assertFalse(self.expect("no-hazard-seen", "check", "run").get("possible_hazards"))
        lines = self.merged()
        calls = [line for line in lines if "n" in line and line["rank"] == 1]
        self.assert_all_calls_are_there(calls)
        self.assertNotIn("MPI_Waitall", [call["name"] for call in of_kind(calls, "unmodelled")])
        self.assertEqual([call["name"] for call in calls if "completion" in call], ["MPI_Isend"])
        self.assertTrue(all(call["site"]["file"].endswith("every_call.c") for call in calls))
        groups = {group["name"]: group["members"] for group in of_kind(lines, "group")}
        self.assertIn([2, 0], [group["members"] for group in of_kind(lines, "group")])
        self.assertEqual(len(of_kind(lines, "group")), len(groups) + 1)  # a split has two halves
        self.assert_parts(calls)

    def assert_all_calls_are_there(self, calls: list[Json]) -> None:
        source = (PROGRAMS / "every_call.c").read_text()
        made = set(re.findall(r"MPI_[A-Z][a-z]\w*(?=[(,}])", source))
        made |= {
            f"MPI_{n}" for pair in re.findall(r"BOTH\(([A-Z]\w+), (\w+)", source) for n in pair
        }
        silent = (
            r"_init|Type_|Group_|Datatype|Comm$|Comm_(rank|group|free|set)|Iprobe|Cancel|_cancel"
        )
        silent += "|Init|Get_count|Buffer_"
        missing = made - {call["name"] for call in calls}
        self.assertEqual([name for name in missing if not re.search(silent, name)], [])

    def assert_parts(self, calls: list[Json]) -> None:
        def first(name: str, kind: str) -> list[Json]:
            return of_kind(next(call for call in calls if call["name"] == name)["parts"], kind)

        def ranges(name: str) -> list[tuple[str, int, bool]]:
            return [(a["kind"], a["bytes"], a.get("exact", False)) for a in first(name, "access")]

        (probed,) = first("MPI_Recv", "communication")
        self.assertEqual([probed[key] for key in ("any_source", "peer", "tag")], [True, 0, 50])
        any_tag = [p for call in calls for p in call["parts"] if p.get("any_tag")]
        self.assertEqual({(part["tag"], part["output_bytes"]) for part in any_tag}, {(1, 8)})
        self.assertEqual(first("MPI_Probe", "communication"), [])
        self.assertEqual(
            ranges("MPI_Sendrecv_replace"), [("read", 36, False), ("write", 36, False)]
        )
        self.assertEqual(ranges("MPI_Gather"), [("read", 8, True)])
        self.assertEqual(
            ranges("MPI_Allgather"), [(k, 8, True) for k in ("read", "write", "write")]
        )
        self.assertEqual([size for _, size, _ in ranges("MPI_Allgatherv")], [8, 4, 8, 12])
        (exchange,) = first("MPI_Alltoallw", "communication")
        self.assertEqual(
            (exchange["input_splits"], exchange["output_splits"]), ([4, 8, 12], [8] * 3)
        )

    def test_a_hang_names_the_pending_calls(self) -> None:
        command = [TOOL, "record", "-o", "run", *job(2, CASES, "hang")]
        with subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env=self.environment,
            stderr=subprocess.DEVNULL,
        ) as hung:
            deadline = time.monotonic() + HANG_SECONDS
            while sum(b"pending" in file.read_bytes() for file in self.folder.glob("run/*")) < 2:
                self.assertLess(time.monotonic(), deadline)
                self.assertIsNone(hung.poll())
                time.sleep(0.02)
            hung.terminate()
        report = self.expect("hazard", "check", "run")
        self.assertEqual(kinds(report), ["deadlock"])
        self.assert_names(report["hazards"][0], "both receive first")

    def test_kill(self) -> None:
        summary = self.summary(*job(2, CASES, "killed"))
        self.assertEqual((summary["exit_status"], summary["killed"]), (137, 2))
        calls = [call for call in of_kind(self.merged(), "communicate") if call["rank"] == 1]
        self.assertEqual(len(calls), 2000)
        self.assertNotEqual(self.report("check", "run")["verdict"], "no-hazard-seen")

    def test_a_full_disk_weakens_the_verdict(self) -> None:
        result = self.record(*job(2, CASES, "full-disk"))
        self.assertEqual((result.code, result.stdout), (0, "3998\n"))
        self.assertIn("the disk was full", result.stderr)
        self.expect("inconclusive", "check", "run")

    def test_two_jobs_and_a_library_that_is_loaded_late(self) -> None:
        late = job(2, BUILD / "mpi_loader", BUILD / "libmpi_cases_module.module")
        self.record("sh", "-c", '"$@" overlap fixed && "$@" send-send', "sh", *late)
        (hazard,) = self.expect("hazard", "check", "run")["hazards"]
        self.assertEqual(hazard["culprit_ranks"], [2, 3])
        self.assert_names(hazard, "both send first")

    def test_another_mpi_is_left_alone(self) -> None:
        command = (BUILD / "mpi_loader", BUILD / "libother_mpi.module")
        plain, recorded = self.execute(command), self.record(*command)
        self.assertEqual((plain.code, recorded.code, recorded.stdout), (12, 12, plain.stdout))
        self.assertIn("recorded: nothing", recorded.stderr)

    def test_variables_reach_other_nodes(self) -> None:
        """The stand-in for ssh runs its command here, with the environment of a login."""
        login = f'env -i PATH="$PATH" HOME="{self.folder}" TMPDIR="$(mktemp -dp "{self.folder}")"'
        agent = self.write("agent", f'#!/bin/sh\nshift\nexec {login} sh -c "$*"\n')
        agent.chmod(0o755)
        remote: list[Argument] = ["--mca", "plm_rsh_agent", agent, "-H", "127.0.0.2"]
        if " 4." in self.execute(["mpirun", "--version"]).stdout:  # 5 refuses that interface
            remote += ["--mca", "oob_tcp_if_include", "lo"]

        def check(own: tuple[str, ...]) -> None:
            show = ("printenv", "OWN", "CROSSTALK_NCCL_PROXY", "CROSSTALK_RECORD_DIR", "LD_PRELOAD")
            result = self.record("env", "CROSSTALK_NCCL_PROXY=none", *job(1, *remote, *own, *show))
            self.assertRegex(
                result.stdout, r"^1\nnone\n.*/run\n.*libcrosstalk-mpi\.so", result.stderr
            )

        self.for_each([("-x", "OWN=1"), ("--mca", "mca_base_env_list", "OWN=1")], check)

    def test_variables_in_mpiruns_files_stay_as_they_are(self) -> None:
        self.environment["HOME"] = str(self.folder)
        (self.folder / ".openmpi").mkdir()
        self.write("tuning", "-x B=2\n")
        listed = ("--mca", "mca_base_env_list", "A=1,B=2")
        for number, (content, flags) in enumerate(
            [
                ("mca_base_env_list_delimiter = ,\n", listed),
                ("--mca mca_base_env_list_delimiter ,\n", listed),
                ("", ("--mca", "mca_base_env_list_delimiter", ",", *listed)),
                ("--mca mca_base_env_list A=1;B=2\n", ()),
                ("# -x A=3\n-x A = 1 --x B=2 # -x B=3\n", ()),
                ("-x A=1\n", ("--tune", "tuning")),
            ]
        ):
            with self.subTest(content):
                self.write(".openmpi/mca-params.conf", content)
                command = job(1, *flags, "printenv", "A", "B")
                plain = self.execute(command).stdout
                if " 4." in self.execute(["mpirun", "--version"]).stdout:  # 5 reads fewer forms
                    self.assertEqual(plain, "1\n2\n")
                self.assertEqual(self.record(*command, into=f"run{number}").stdout, plain)

    def test_the_launcher_of_open_mpi_5_is_told_of_the_variables(self) -> None:
        """A shell stands in for it, so that this holds whichever release is installed."""
        launcher = self.folder / "prterun"
        launcher.symlink_to("/bin/sh")
        self.environment["OMPI_MCA_mca_base_env_list_delimiter"] = ","
        self.environment["HOME"] = str(self.folder)
        (self.folder / ".openmpi").mkdir()
        self.write(".openmpi/mca-params.conf", "mca_base_env_list_delimiter = ,\n")
        result = self.record(launcher, "-c", 'echo "$OMPI_MCA_mca_base_env_list"')
        self.assertRegex(result.stdout, "^CROSSTALK_RECORD_DIR;LD_PRELOAD;")
        self.write(".openmpi/mca-params.conf", " mca_base_env_list=OWN\n")
        result = self.record(launcher, "-c", 'echo "$OMPI_MCA_mca_base_env_list"', into="again")
        self.assertEqual(result.stdout, "\n", "the user's list would be lost")


if __name__ == "__main__":
    unittest.main()
