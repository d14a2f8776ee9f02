#!/usr/bin/env python3
"""Prints the failure rates of docs/steering.md as Markdown, from a GPU.

It exits with 1 if a named variant fails in fewer than 95 of 100 steered runs, if a safe form fails,
or if the model disagrees with any run. $CROSSTALK names the tool; the default is build/crosstalk.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TOOL = Path(os.environ.get("CROSSTALK", ROOT / "build" / "crosstalk")).resolve()
# With the damage that the hardware shows.
NAMED_VARIANTS = {
    ("finish-counter", "early-notify"): "deadlock",
    ("stream-mpi", "no-sync"): "assertion",
    ("ps-merge", "arrival-order"): "nondeterminism",
    ("batch-padding", "by-queue-depth"): "nondeterminism",
    ("nccl-fifo", "no-credit"): "assertion",
    ("one-sided", "broken"): "assertion",
}
BUGS = [f"bugs/{path.stem.replace('_', '-')}" for path in sorted(ROOT.glob("protocols/bugs/*.c"))]

Json = dict[str, Any]


def rates_of(report: Json) -> dict[str, tuple[int, int]]:
    return {row["delays"]: (row["failed_runs"], row["runs"]) for row in report.get("rates", [])}


def tool(*arguments: str) -> Json:
    done = subprocess.run([TOOL, "--json", *arguments], capture_output=True, check=False)
    report: Json = json.loads(done.stdout)
    if report["verdict"] == "unavailable":
        sys.exit(report["error"]["cause"])
    return report


def prepare(target: list[str], trace: Path) -> list[str]:
    """Does on a spare core what needs no GPU. Returns the target for `gpu`."""
    tool("gpu", "--compile-only", *target)
    if tool("check", *target, "--time-limit", "60", "-o", str(trace))["verdict"] != "hazard":
        return target
    return [str(trace)]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def outcome_of(report: Json) -> str:
    if "error" in report:
        return f"error: {report['error']['cause']}"
    words = [f"`{hazard['kind']}`" for hazard in report["hazards"]]
    if report.get("steering_reason"):
        words.append(f"{report['steering']}: {report['steering_reason']}")
    if report["disagreements"]:
        words.append(f"DISAGREEMENT {report['disagreement']}")
    return ", ".join(words)


def measure_broken(targets: list[list[str]], runs: int, delays: str) -> bool:
    print_heading("Counterexample of", "No delays", "Random", "Steered", "Delays", "Seen as")
    is_good = True
    with tempfile.TemporaryDirectory() as folder:
        traces = [Path(folder, f"{number}.jsonl") for number in range(len(targets))]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            prepared = list(pool.map(prepare, targets, traces))
        for number, (target, trace) in enumerate(zip(targets, prepared)):
            report = tool("gpu", *trace, "--runs", str(runs), "--delays", delays)
            rates = {name: f"{rate[0]} of {rate[1]}" for name, rate in rates_of(report).items()}
            cells = (rates.get(name, "") for name in ("none", "random", "steered"))
            name = " ".join(target).removeprefix(f"{ROOT}/")
            print_row(f"`{name}`", *cells, len(report.get("delays", [])), outcome_of(report))
            is_good &= report.get("disagreements") == 0
            if number < len(NAMED_VARIANTS):
                is_good &= rates_of(report).get("steered", (0, 0))[0] >= 0.95 * runs
    return is_good


def measure_safe(runs: int, max_delay: str) -> bool:
    print_heading("Safe form", "Failed", "Replayed", "Disagreements", "Seconds", "Device")
    is_good = True
    for name, _ in NAMED_VARIANTS:
        start = time.monotonic()
        report = tool(
            "gpu", name, "--runs", str(runs), "--delays", "random", "--max-delay", max_delay
        )
        seconds = round(time.monotonic() - start)
        if "error" in report:
            print_row(f"`{name}`", outcome_of(report))
        else:
            failed = f"{report['failed_runs']} of {report['runs']} {outcome_of(report)}".strip()
            figures = (report["replayed_runs"], report["disagreements"], seconds, report["device"])
            print_row(f"`{name}`", failed, *figures)
        is_good &= report["verdict"] == "no-hazard-seen" and report["disagreements"] == 0
    return is_good


def broken_scenarios() -> list[list[str]]:
    paths = sorted(ROOT.glob("scenarios/*/*.yaml"))
    clean = ("expect: verified", "expect: no-hazard-seen")
    texts = {path: path.read_text() for path in paths}
    return [
        [str(path)]
        for path, text in texts.items()
        if "\nexpect: " in text and not any(line in text for line in clean)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="of each counterexample and series")
    parser.add_argument(
        "--safe-runs", type=int, default=10000, help="of each safe form; 0 for none"
    )
    parser.add_argument("--safe-delay", default="500us", help="the longest delay in those")
    parser.add_argument("--delays", default="steered,none,random", help="as for `gpu`")
    parser.add_argument("--scenarios", action="store_true", help="every broken one, not just bugs/")
    options = parser.parse_args()
    named = [[name, "-p", f"variant={variant}"] for name, variant in NAMED_VARIANTS]
    bugs = [[name, "-p", "variant=broken"] for name in BUGS]
    others = broken_scenarios() if options.scenarios else bugs
    is_good = measure_broken(named + others, options.runs, options.delays)
    if options.safe_runs:
        is_good &= measure_safe(options.safe_runs, options.safe_delay)
    return 0 if is_good else 1


if __name__ == "__main__":
    sys.exit(main())
