"""Holds `sim` against `gpu --timed`, on protocols that the calibration did not see.

With a GPU, it records the probes and every case into FOLDER. With or without one, it then fits a
platform to the probes there, simulates each case, and prints the errors. So a recording can be
fitted again, after a change to the model, with --refit.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TOOL = os.environ.get("CROSSTALK", str(ROOT / "build" / "crosstalk"))
PROBES = ROOT / "scenarios" / "probes" / "gpu_costs.c"
PROBE_ROUNDS = 50
TARGET_ERROR = 0.10
UNAVAILABLE = 4

Json = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """A protocol and its parameters."""

    words: str
    # False if only a kernel's own accesses carry the payload, so that its size changes nothing.
    moves_payload: bool = True

    def arguments(self) -> list[str]:
        protocol, *settings = self.words.split()
        return [protocol, *(word for setting in settings for word in ("-p", setting))]

    def stem(self, payload: str) -> str:
        return "_".join([*self.words.replace("=", "-").split(), payload])


CASES = [
    Case("batch-padding rounds=8"),
    Case("batch-padding rounds=8 sizes=7"),
    Case("batch-padding rounds=6 ranks=4"),
    Case("finish-counter rounds=20"),
    Case("finish-counter rounds=10 ranks=4 tokens=8 with_combine=1"),
    Case("finish-counter rounds=10 ranks=3 tokens=4"),
    Case("finish-counter rounds=15 tokens=6 senders=2"),
    Case("nccl-fifo rounds=5", moves_payload=False),
    Case("nccl-fifo rounds=5 ranks=2 gpus_per_node=1"),
    Case("nccl-fifo rounds=3 ranks=4 gpus_per_node=2"),
    Case("nccl-fifo rounds=4 gpus_per_node=1 slots=4"),
    Case("nccl-fifo rounds=2 ranks=2 gpus_per_node=1 ll=1"),
    Case("one-sided rounds=20"),
    Case("one-sided rounds=20 pattern=acked-refill"),
    Case("one-sided rounds=20 pattern=put-signal ranks=4"),
    Case("one-sided rounds=20 pattern=quiet ranks=3"),
    Case("one-sided rounds=20 pattern=barrier ranks=3"),
    Case("ps-merge rounds=5"),
    Case("ps-merge rounds=5 mode=async"),
    Case("ps-merge rounds=5 ranks=3"),
    Case("ps-merge rounds=4 requests=push-then-pull"),
    Case("stream-mpi rounds=20"),
    Case("stream-mpi rounds=20 form=enqueue ranks=3"),
    Case("stream-mpi rounds=20 form=staged"),
    Case("stream-mpi rounds=20 form=event"),
    Case("stream-mpi rounds=20 form=stream-value ranks=4"),
]
# The model's structure was worked out on the cases above. Once one of these has shaped it too, move
# it there.
HELD_OUT = [
    Case("batch-padding rounds=5 ranks=5 rows=2"),
    Case("batch-padding rounds=8 profile=regulated"),
    Case("finish-counter rounds=12 ranks=4 tokens=3 receivers=2"),
    Case("finish-counter rounds=12 ranks=4 gpus_per_node=2 hook=1"),
    Case("nccl-fifo rounds=4 ll=1", moves_payload=False),
    Case("nccl-fifo rounds=3 ranks=2 gpus_per_node=1 slots=1 workers=4"),
    Case("one-sided rounds=20 pattern=third-party ranks=3"),
    Case("one-sided rounds=20 pattern=reuse ranks=4"),
    Case("ps-merge rounds=3 ranks=5"),
    Case("ps-merge rounds=5 gradients=compressed"),
    Case("stream-mpi rounds=20 form=two-streams"),
    Case("stream-mpi rounds=20 form=host-function"),
    Case("stream-mpi rounds=20 form=stream-event ranks=4"),
]


def ask(*arguments: str | Path) -> Json:
    done = subprocess.run([TOOL, *arguments, "--json"], capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"crosstalk {arguments[0]} gave no answer:\n{done.stderr}")
    answer: Json = json.loads(done.stdout)
    return answer


def keep(path: Path, *arguments: str | Path) -> Json:
    answer = ask(*arguments)
    path.write_text(json.dumps(answer, indent=1) + "\n")
    return answer


def trouble(answer: Json) -> str | None:
    if answer["verdict"] == "no-hazard-seen":
        return None
    detail = answer.get("error", {}).get("cause") or answer.get("summary", "")
    return f"{answer['verdict']}: {detail}"


def require(answer: Json) -> Json:
    if trouble(answer):
        print(trouble(answer), file=sys.stderr)
        sys.exit(UNAVAILABLE if answer["verdict"] == "unavailable" else 1)
    return answer


def record(folder: Path, points: list[tuple[Case, str]], runs: int) -> None:
    """The probes run before and after the cases, which shows whether the machine drifted."""

    def record_probes(stem: str) -> None:
        timed = ("--timed", "--runs", "2", "-p", f"rounds={PROBE_ROUNDS}")
        trace = folder / f"{stem}.jsonl.gz"
        require(keep(folder / f"{stem}.gpu.json", "gpu", PROBES, *timed, "-o", trace))

    def compile_case(case: Case) -> None:
        ask("gpu", *case.arguments(), "--compile-only")

    record_probes("probes")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(compile_case, {case for case, _ in points}))
    for case, payload in points:
        stem = folder / case.stem(payload)
        print(f"gpu {case.words} --payload {payload}", file=sys.stderr, flush=True)
        timed = ("--timed", "--runs", str(runs), "--payload", payload, "-o", f"{stem}.gpu.jsonl.gz")
        keep(Path(f"{stem}.gpu.json"), "gpu", *case.arguments(), *timed)
    record_probes("probes-after")


def fit(folder: Path, stem: str) -> Json:
    source = ("--gpu-trace", folder / f"{stem}.jsonl.gz")
    platform = folder / f"{stem}.yaml"
    return require(keep(folder / f"{stem}.fit.json", "calibrate", *source, "-o", platform))


def compare(folder: Path, case: Case, payload: str) -> float | None:
    """Prints one row, and returns its error if both sides ran."""
    stem = folder / case.stem(payload)
    recorded = Path(f"{stem}.gpu.json")
    row = f"| `{case.words}` | {payload} |"
    if not recorded.exists():
        print(f"{row} | | | not recorded |")
        return None
    measured = json.loads(recorded.read_text())
    options = ("--platform", folder / "probes.yaml", "--payload", payload)
    trace = ("-o", f"{stem}.sim.jsonl.gz")
    predicted = keep(Path(f"{stem}.sim.json"), "sim", *case.arguments(), *options, *trace)
    if trouble(measured) or trouble(predicted):
        print(f"{row} | | | {trouble(measured) or trouble(predicted)} |")
        return None
    error: float = predicted["time_s"] / measured["time_s"] - 1
    print(
        f"{row} {measured['time_s'] * 1e6:,.0f} us"
        f" | {measured['least_time_s'] * 1e6:,.0f} to {measured['most_time_s'] * 1e6:,.0f} us"
        f" | {predicted['time_s'] * 1e6:,.0f} us"
        f" | {error:+.1%}{', a miss' if abs(error) > TARGET_ERROR else ''} |"
    )
    return error


def print_fit(folder: Path) -> None:
    before = fit(folder, "probes")
    mean, worst = before["mean_probe_error"], before["worst_probe_error"]
    print(f"{before['device']}: the fit is off its {len(before['probes'])} probes", end=" ")
    print(f"by {mean:.1%} on average, and by {worst:.1%} at most.")
    if (folder / "probes-after.jsonl.gz").exists():
        pairs = zip(before["probes"], fit(folder, "probes-after")["probes"])
        drift = [abs(late["measured_s"] / early["measured_s"] - 1) for early, late in pairs]
        print(f"After the cases, the probes differed by {statistics.mean(drift):.1%} on average.")


def sum_up(title: str, results: list[float | None]) -> None:
    errors = [abs(error) for error in results if error is not None]
    if errors:
        hits = sum(error <= TARGET_ERROR for error in errors)
        print(f"{title}: {hits} of {len(results)} are within {TARGET_ERROR:.0%}.", end=" ")
        print(f"The mean error is {statistics.mean(errors):.1%}, and the worst {max(errors):.1%}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for every answer, trace and platform")
    half = parser.add_mutually_exclusive_group()
    half.add_argument("--record", action="store_true", help="only record; --refit does the rest")
    half.add_argument("--refit", action="store_true", help="use the folder's recordings; no GPU")
    parser.add_argument("--runs", type=int, default=15, help="of each case")
    parser.add_argument(
        "--payloads", default="0.0625x,0.25x,1x,4x,16x", help="factors of the sizes"
    )
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    options = parser.parse_args()
    points = [
        (case, payload)
        for case in CASES + HELD_OUT
        if options.only in case.words
        for payload in (options.payloads.split(",") if case.moves_payload else ["1x"])
    ]
    if not points:
        parser.error(f"no case contains '{options.only}'")
    if not options.refit:
        options.folder.mkdir(parents=True, exist_ok=True)
        record(options.folder, points, options.runs)
    if options.record:
        return

    print_fit(options.folder)
    print("\n| Protocol | Payload | `gpu`, median | `gpu`, range | `sim` | Error |")
    print("|---|---|---|---|---|---|")
    results = [compare(options.folder, case, payload) for case, payload in points]
    print()
    sum_up("All cases", results)
    sum_up("Held out", [error for error, (case, _) in zip(results, points) if case in HELD_OUT])
    sys.exit(None in results)


if __name__ == "__main__":
    main()
