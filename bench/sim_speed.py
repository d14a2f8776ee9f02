"""Times `crosstalk sim` beside a bare SimGrid program that moves the same flows."""

import argparse
import json
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from compare import ROOT, TOOL
from import_speed import measure

TARGET = 2
PAIRS = 7
PAYLOAD = 1_024_000
BARE = TOOL.with_name("sim_bare")
FLOWS = str(ROOT / "bench" / "sim_flows.c")
# The network model of sim/timing/simgrid.cpp.
MODEL = ["network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"]
OPTIONS = ["--log=root.thresh:critical", *(f"--cfg={o}" for o in [*MODEL, "surf/precision:1e-13"])]

# A rank's sends in one round, as (steps round the ring, bytes), from the ranks and the round.
Pattern = Callable[[int, int], Iterator[tuple[int, int]]]


def ring(ranks: int, _round: int) -> Iterator[tuple[int, int]]:
    yield from ((step, PAYLOAD + 4) for step in (1, ranks - 1))


def counting_ring(ranks: int, round_: int) -> Iterator[tuple[int, int]]:
    return ring(ranks, round_)


def all_to_all(ranks: int, _round: int) -> Iterator[tuple[int, int]]:
    yield from ((step, PAYLOAD + 4) for step in range(1, ranks))


def all_reduce(ranks: int, _round: int) -> Iterator[tuple[int, int]]:
    """One flow for all the steps of the ring, as `sim` makes it."""
    yield 1, 2 * (ranks - 1) * PAYLOAD // ranks


def dispatch(ranks: int, round_: int) -> Iterator[tuple[int, int]]:
    """Two tokens to eight experts, then a signal to every peer."""
    steps = [(round_ + expert) % ranks for _ in range(2) for expert in range(8)]
    yield from ((step, 7408) for step in steps if step)
    yield from ((step, 4) for step in range(1, ranks))


@dataclass(frozen=True)
class Case:
    pattern: Pattern
    ranks: int
    rounds: int

    @property
    def name(self) -> str:
        name = self.pattern.__name__.replace("_", "-")
        return "finish-counter" if self.pattern is dispatch else name

    def command(self) -> list[str]:
        target = [self.name] if self.pattern is dispatch else [FLOWS, "-p", f"pattern={self.name}"]
        sizes = ["-p", f"ranks={self.ranks}", "-p", f"rounds={self.rounds}"]
        return [str(TOOL), "sim", *target, *sizes, "--platform", "flat", "--json"]

    def flows(self) -> Iterator[tuple[int, int, int, int]]:
        for round_ in range(self.rounds):
            for rank in range(self.ranks):
                for step, size in self.pattern(self.ranks, round_):
                    yield round_, rank, (rank + step) % self.ranks, size


CASES = [
    Case(ring, 8, 5_000),
    Case(ring, 1024, 40),
    Case(counting_ring, 8, 1_000),
    Case(all_to_all, 64, 20),
    Case(all_reduce, 8, 10_000),
    Case(all_reduce, 1024, 100),
    Case(dispatch, 64, 20),
    Case(dispatch, 256, 3),
]


def compare(case: Case, listing: Path) -> float:
    flows = list(case.flows())
    listing.write_text("".join("%d %d %d %d\n" % flow for flow in flows))
    ours, theirs = [], []
    # In turn, so that a machine whose speed drifts slows both sides of a ratio.
    for _ in range(PAIRS):
        cost, report = measure(case.command())
        if not math.isclose(json.loads(report)["bytes_moved"], sum(flow[3] for flow in flows)):
            sys.exit(f"{case.name}: the two programs do not move the same bytes")
        ours.append(cost.seconds)
        theirs.append(measure([str(BARE), str(case.ranks), str(listing), *OPTIONS])[0].seconds)
    ratios = [our_s / their_s for our_s, their_s in zip(ours, theirs)]
    ratio = median(ratios)
    print(
        f"| {case.name} | {case.ranks:,} | {len(flows):,} | {median(ours):.2f} "
        f"| {median(theirs):.2f} | {ratio:.2f} | {min(ratios):.2f} to {max(ratios):.2f} "
        f"| {'met' if ratio <= TARGET else 'missed'} |",
        flush=True,
    )
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=sorted({case.name for case in CASES}))
    only = parser.parse_args().only
    print(f"| Traffic | Ranks | Flows | `sim`, s | Bare, s | Ratio | Range | At most {TARGET} |")
    print("|---|---:|---:|---:|---:|---:|---:|---|")
    with tempfile.TemporaryDirectory(prefix="crosstalk-bench-") as folder:
        listing = Path(folder) / "flows"
        ratios = [compare(case, listing) for case in CASES if only in (None, case.name)]
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
