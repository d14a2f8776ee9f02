"""Runs the built tool as a user would. $CROSSTALK names it; the default is build/crosstalk."""

import functools
import importlib
import json
import os
import shlex
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
TOOL = Path(os.environ.get("CROSSTALK", ROOT / "build" / "crosstalk")).resolve()
FINISH_COUNTER = ROOT / "protocols" / "finish_counter.c"
EARLY_NOTIFY = ("finish-counter", "-p", "variant=early-notify")
BUGS = sorted((ROOT / "protocols" / "bugs").glob("*.c"))
SCENARIOS = sorted(
    path
    for path in (ROOT / "scenarios").rglob("*.y*ml")
    if path.relative_to(ROOT).parts[1] not in ("lessons", "platforms")
)
SCHEMA = ROOT / "schema" / "answers-1.schema.json"
SCREEN_LINES = 45
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none")

EXIT_CODES = {
    "verified": 0,
    "no-hazard-seen": 0,
    "hazard": 1,
    "error": 2,
    "inconclusive": 3,
    "unavailable": 4,
}
# Only so that a hang ends; no test depends on how long anything takes.
HANG_SECONDS = 900

Json = dict[str, Any]
Argument = str | Path
Case = TypeVar("Case")


def rank_for_each(*commands: Sequence[Argument]) -> list[Argument]:
    """As `mpirun A : B`, a form that crashes Debian 13's mpirun."""
    cases = (f"{i}) exec {shlex.join(map(str, words))};;" for i, words in enumerate(commands))
    script = f"case $OMPI_COMM_WORLD_RANK in {' '.join(cases)} esac"
    return [*MPIRUN, "-n", str(len(commands)), "sh", "-c", script]


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str


def line_of(path: Path, text: str) -> int:
    """The number of the one line that contains the text."""
    lines = path.read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, start=1) if text in line)
    return number


def kinds(report: Json) -> list[str]:
    return [hazard["kind"] for hazard in report["hazards"]]


@functools.cache
def schema_validator() -> Any:
    """None where jsonschema is missing, as on a GPU node; schema_test.py then fails."""
    try:
        jsonschema = importlib.import_module("jsonschema")
    except ImportError:
        return None
    return jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))


@functools.lru_cache(maxsize=16)
def schema_faults(answer: str) -> list[str]:
    validator = schema_validator()
    faults = validator.iter_errors(json.loads(answer)) if validator else ()
    return [f"{'/'.join(map(str, fault.absolute_path))}: {fault.message}" for fault in faults]


class ToolTest(unittest.TestCase):
    """Each test has an empty working folder, `self.folder`, and its own `self.environment`."""

    maxDiff = None

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="crosstalk-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve() / "work"
        self.folder.mkdir()
        self.environment = dict(os.environ)
        self.environment.pop("CROSSTALK_COMMAND", None)
        self.environment.setdefault("CROSSTALK_CACHE", str(self.folder.parent / "cache"))
        # The sanitizers' own exit code, 1, would read as a hazard.
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
            self.environment[name] = os.environ.get(name, "") + ":exitcode=99"

    def for_each(self, cases: Iterable[Case], test: Callable[[Case], None]) -> None:
        """Runs the cases on all cores, and reports each as a subtest."""
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for case, outcome in [(case, pool.submit(test, case)) for case in cases]:
                with self.subTest(str(case)):
                    outcome.result()

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def execute(
        self, command: Sequence[Argument], environment: Mapping[str, str] | None = None
    ) -> Result:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**self.environment, **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=HANG_SECONDS,
            check=False,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        if result.stdout.startswith('{"schema_version"') and result.stdout.count("\n") == 1:
            self.assert_fits_schema(result.stdout)
        return result

    def assert_fits_schema(self, answer: str) -> None:
        self.assertEqual(schema_faults(answer), [], f"the answer does not fit {SCHEMA}")

    def tool(self, *arguments: Argument) -> Result:
        return self.execute([TOOL, *arguments])

    def paste(self, command_line: str) -> Result:
        """Runs a command that the tool suggested."""
        return self.execute(["bash", "-c", command_line])

    def parse(self, result: Result) -> Json:
        """The one JSON object on stdout, whose verdict must fit the exit code."""
        self.assertIn(result.code, EXIT_CODES.values(), result.stderr)
        self.assertTrue(result.stdout, result.stderr)
        report: Json = json.loads(result.stdout)
        self.assertEqual(report["schema_version"], 1)
        self.assert_fits_schema(result.stdout)
        self.assertEqual(result.code, EXIT_CODES[report.get("verdict", "verified")], report)
        return report

    def report(self, *arguments: Argument) -> Json:
        return self.parse(self.tool("--json", *arguments))

    def expect(self, verdict: str, *arguments: Argument) -> Json:
        report = self.report(*arguments)
        self.assertEqual(report["verdict"], verdict, report)
        return report

    def refusal(self, *arguments: Argument, cause: str, remedy: str = "") -> Json:
        """The error of a command that must fail; its cause and remedy contain the given text."""
        error: Json = self.expect("error", *arguments)["error"]
        self.assertIn(cause, error["cause"])
        self.assertIn(remedy, error["remedy"] or "")
        return error

    def starter(self, name: str = "my_protocol.c") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        result = self.tool("new", path)
        self.assertEqual(result.code, 0, result.stderr)
        return path
