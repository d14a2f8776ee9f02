"""Runs Crosstalk and SPIN side by side, and prints the tables of docs/performance.md."""

import argparse
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOL = Path(os.environ.get("CROSSTALK", ROOT / "build" / "crosstalk")).resolve()
CAP_SECONDS = 60
CAP_BYTES = 6 << 30
ROUNDS = 3
FINISH_COUNTER = str(ROOT / "bench" / "finish_counter.c")
SERVER = str(ROOT / "bench" / "ps_sync_merge.c")


@dataclass(frozen=True)
class Run:
    result: str
    seconds: float
    megabytes: float

    @property
    def is_verified(self) -> bool:
        return self.result.startswith("verified")


def measure(command: Sequence[str], folder: str, cores: int = 1) -> Run:
    """The result is the command's output. Its time and peak memory include its children's."""

    def confine() -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
        resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))

    with tempfile.TemporaryFile("w+") as output:
        started = time.monotonic()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "CROSSTALK_CACHE": folder},
            stdout=output,
            stderr=subprocess.DEVNULL,
            preexec_fn=confine,
            start_new_session=True,
        )
        cap = threading.Timer(CAP_SECONDS, os.killpg, (process.pid, signal.SIGKILL))
        cap.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            cap.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        return Run(output.read(), time.monotonic() - started, usage.ru_maxrss / 1024)


def unfinished(run: Run) -> str:
    return "out of time" if run.seconds >= CAP_SECONDS else "failed"


def describe(run: Run) -> str:
    if not run.result:
        return unfinished(run)
    report = json.loads(run.result)
    if report["verdict"] == "verified":
        states, steps = report["states"], report["steps"]
        return f"verified, {states:,} states" if states else f"verified, {steps:,} steps"
    if report["verdict"] != "hazard":
        return "refused" if report["verdict"] == "error" else str(report["verdict"])
    moments = [
        moment
        for hazard in report["hazards"]
        for part in ("accesses", "steps", "consequences")
        for moment in hazard[part]
    ]
    ranks = len({moment["rank"] for moment in moments})
    return f"{report['hazards'][0]['kind']}, told with {ranks} ranks"


def crosstalk(target: str, jobs: int = 1, **settings: int | str) -> Run:
    """Each run has an empty cache, so its time includes the compiler's."""
    command = [str(TOOL), "check", target, "--json", "-j", str(jobs)]
    for name, value in [("rounds", ROUNDS), *settings.items()]:
        command += ["-p", f"{name}={value}"]
    with tempfile.TemporaryDirectory() as folder:
        run = measure(command, folder, jobs)
    return Run(describe(run), run.seconds, run.megabytes)


def spin(model: Path, size: str, *flags: str) -> Run | None:
    """The time is that of all three commands, and the cap applies to the search alone."""
    if not model.exists():
        return None
    commands = [
        ["spin", f"-D{size}", f"-DR={ROUNDS}", "-a", str(model)],
        "gcc -O2 -w -DSAFETY -DNOFAIR -DMEMLIM=6000 -DVECTORSZ=4096 -o pan pan.c".split(),
        ["./pan", "-n", "-m100000", *flags],
    ]
    with tempfile.TemporaryDirectory() as folder:
        runs = [measure(command, folder) for command in commands]
    search = runs[-1]
    states = re.search(r"([\d.e+]+) states, stored", search.result)
    is_complete = "errors: 0" in search.result and "Search not completed" not in search.result
    result = unfinished(search)
    if states and is_complete:
        result = f"verified, {round(float(states[1])):,} states"
    return Run(result, sum(run.seconds for run in runs), search.megabytes)


def row(work: str, tool: str, run: Run | None) -> Run | None:
    cells = f"{run.result} | {run.seconds:.2f} | {run.megabytes:,.0f}" if run else "no model | |"
    print(f"| {work} | {tool} | {cells} |", flush=True)
    return run


def ours(work: str, run: Run) -> Run:
    row(work, "Crosstalk", run)
    return run


def judge(target: str, measured: str, is_met: bool) -> str:
    return f"| {target} | {measured} | {'met' if is_met else 'MISSED'} |"


def against(target: str, run: Run, peer: Run | None, field: str, most: float) -> str:
    if not peer or not peer.is_verified:
        return f"| {target} | SPIN has no result | not judged |"
    ratio = getattr(run, field) / getattr(peer, field)
    return judge(target, f"{ratio:.3f} of SPIN's", run.is_verified and ratio < most)


def finishes(target: str, run: Run) -> str:
    return judge(target, f"{run.seconds:.1f} s", run.is_verified)


def finish_counter(models: Path) -> list[str]:
    model = models / "finish_counter.pml"
    peer = row("finish counter, 2 ranks", "SPIN", spin(model, "N=2"))
    row("finish counter, 3 ranks", "SPIN", spin(model, "N=3", "-w26"))
    runs = {
        ranks: ours(f"finish counter, {ranks} ranks", crosstalk(FINISH_COUNTER, ranks=ranks))
        for ranks in (2, 64, 256, 512)
    }
    broken = crosstalk(FINISH_COUNTER, ranks=256, variant="broken")
    ours("its broken form, 256 ranks", broken)
    return [
        judge(
            "256 ranks in under 2 GB",
            f"{runs[256].megabytes:,.0f} MB",
            runs[256].is_verified and runs[256].megabytes < 2000,
        ),
        against("64 ranks in less time than SPIN takes for 2", runs[64], peer, "seconds", 1),
        judge("the broken form is found at 256", broken.result, "overwrite" in broken.result),
    ]


def server(models: Path) -> list[str]:
    model = models / "ps_sync_merge.pml"
    peer = row("parameter server, 13 workers", "SPIN", spin(model, "W=13", "-w26"))
    row("parameter server, 14 workers", "SPIN", spin(model, "W=14", "-w26"))
    runs = {
        size: ours(f"parameter server, {size} workers", crosstalk(SERVER, ranks=size + 1))
        for size in (13, 16, 17)
    }
    alike = crosstalk(SERVER, ranks=65, symmetric=1, payloads="identical")
    ours("64 symmetric workers", alike)
    unlike = ours("the same, with distinct payloads", crosstalk(SERVER, ranks=65, symmetric=1))
    return [
        against("13 workers in a tenth of SPIN's time", runs[13], peer, "seconds", 0.1),
        against("and in a tenth of its memory", runs[13], peer, "megabytes", 0.1),
        finishes("16 workers", runs[16]),
        finishes("64 symmetric workers", alike),
        judge("workers that differ are refused", unlike.result, unlike.result == "refused"),
    ]


def bundled(_: Path) -> list[str]:
    small = ours("`finish-counter`, 2 ranks", crosstalk("finish-counter", ranks=2))
    wide = ours("`finish-counter`, 64 ranks", crosstalk("finish-counter", ranks=64))
    racing = crosstalk("finish-counter", ranks=2, senders=2, receivers=2)
    ours("the same, 2 ranks with 2 senders and 2 receivers", racing)
    return [
        finishes("`finish-counter` at 64 ranks", wide),
        finishes("and at 2 ranks with two warps of each", racing),
        judge(
            "a small check in half a second",
            f"{small.seconds:.2f} s",
            small.is_verified and small.seconds < 0.5,
        ),
    ]


def cores(_: Path) -> list[str]:
    if len(os.sched_getaffinity(0)) < 2:
        return ["| 1.7x on two cores | there is one core | not judged |"]
    one, two = (
        ours(f"parameter server, 15 workers, `-j {jobs}`", crosstalk(SERVER, jobs=jobs, ranks=16))
        for jobs in (1, 2)
    )
    gain = one.seconds / two.seconds
    return [judge("1.7x on two cores", f"{gain:.2f}x", two.is_verified and gain >= 1.7)]


def main() -> int:
    parts = {"finish-counter": finish_counter, "server": server, "bundled": bundled, "cores": cores}
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run this part; repeatable")
    parser.add_argument(
        "--models",
        type=Path,
        default=ROOT.parent / "shared" / "peers",
        help="the folder of finish_counter.pml and ps_sync_merge.pml",
    )
    arguments = parser.parse_args()
    print("| Work | Tool | Result | Seconds | MB |\n|---|---|---|---:|---:|")
    targets = [
        line for name in arguments.only or parts for line in parts[name](arguments.models.resolve())
    ]
    print("\n| Target | Measured | |\n|---|---|---|", *targets, sep="\n")
    return 1 if any("MISSED" in line for line in targets) else 0


if __name__ == "__main__":
    sys.exit(main())
