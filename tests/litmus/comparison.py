"""Holds `check --outcomes` against the axioms."""

from dataclasses import dataclass, field
from typing import Sequence

from axioms import Behaviour
from notation import Outcome, Program
from protocol import protocol_of
from support import ToolTest, kinds

RACES = {"overwrite", "stale-read"}
PROGRAMS_PER_PROTOCOL = 60


@dataclass
class Checked:
    """What the tool said of a protocol; `outcomes` has a set for each of its programs."""

    has_race: bool
    is_complete: bool
    outcomes: list[set[Outcome]] = field(default_factory=list)


class LitmusTest(ToolTest):
    def check(self, programs: Sequence[Program]) -> Checked:
        path = self.write(f"litmus_{id(programs)}.c", protocol_of(programs))
        report = self.report("check", path, "--outcomes")
        self.assertIn(report["verdict"], ("verified", "hazard"), report)
        self.assertLessEqual(set(kinds(report)), RACES | {"nondeterminism"}, report)
        checked = Checked(
            bool(RACES.intersection(kinds(report))),
            report["outcomes_complete"],
            [set() for _ in programs],
        )
        for outcome in report["outcomes"]:
            value = {(each["name"], each["index"]): each["value"] for each in outcome["outputs"]}
            number = value["program", 0]
            registers = [value.get(("r", i)) for i in range(programs[number].registers)]
            finals = [value["final", i] for i in range(len(programs[number].words))]
            checked.outcomes[number].add((*registers, *finals))
        return checked

    def expect_race(self, program: Program) -> None:
        self.assertTrue(self.check([program]).has_race, f"a race is missed in {program.text}")

    def expect_outcomes(self, cases: Sequence[tuple[Program, Behaviour]]) -> None:
        checked = self.check([program for program, _ in cases])
        if checked.has_race and len(cases) > 1:
            self.expect_outcomes(cases[: len(cases) // 2])
            self.expect_outcomes(cases[len(cases) // 2 :])
        self.assertFalse(checked.has_race, f"a false race in {cases[0][0].text}")
        self.assertTrue(checked.is_complete)
        faults = [
            f"{fault} {program.describe(outcome)} in {program.text}"
            for (program, allowed), found in zip(cases, checked.outcomes)
            for fault, outcomes in (
                ("missed", allowed.outcomes - found),
                ("invented", found - allowed.outcomes - allowed.tolerated),
            )
            for outcome in outcomes
        ]
        self.assertFalse(bool(faults), "\n" + "\n".join(faults))

    def compare(self, cases: Sequence[tuple[Program, Behaviour]]) -> None:
        """A race ends a search, so only programs without one can share a protocol."""
        clean = [case for case in cases if not (case[1].has_race or case[1].may_race)]
        clean.sort(key=lambda case: case[0].gpus)
        batches = {
            f"from {clean[start][0].text}": clean[start : start + PROGRAMS_PER_PROTOCOL]
            for start in range(0, len(clean), PROGRAMS_PER_PROTOCOL)
        }
        self.for_each(batches, lambda name: self.expect_outcomes(batches[name]))
        racy = {program.text: program for program, allowed in cases if allowed.has_race}
        self.for_each(racy, lambda text: self.expect_race(racy[text]))
