"""
The classic litmus tests, across orders, scopes and placements. Each shape has one weak outcome, and
the table says from which strength on PTX forbids it. Every other outcome is an interleaving's. The
axioms must agree with the table, and the tool with both.
"""

import unittest
from dataclasses import dataclass
from enum import IntEnum
from itertools import product

from axioms import behaviour_of
from comparison import LitmusTest
from notation import SCOPES, Outcome, Program, parse


class Strength(IntEnum):
    RELAXED = 0
    RELEASE_ACQUIRE = 1  # on every store and load
    ACQ_REL_FENCES = 2  # between relaxed accesses
    SC_FENCES = 3


@dataclass(frozen=True)
class Shape:
    threads: str
    weak: str
    forbidden_from: Strength


SHAPES = {
    "MP": Shape("st x 1; st y 1 | ld y; ld x", "r0=1 r1=0", Strength.RELEASE_ACQUIRE),
    "SB": Shape("st x 1; ld y | st y 1; ld x", "r0=0 r1=0", Strength.SC_FENCES),
    "LB": Shape("ld x; st y 1 | ld y; st x 1", "r0=1 r1=1", Strength.RELEASE_ACQUIRE),
    "S": Shape("st x 2; st y 1 | ld y; st x 1", "r0=1 x=2", Strength.RELEASE_ACQUIRE),
    "R": Shape("st x 1; st y 1 | st y 2; ld x", "r0=0 y=2", Strength.SC_FENCES),
    "2+2W": Shape("st x 2; st y 1 | st y 2; st x 1", "x=2 y=2", Strength.SC_FENCES),
    "WRC": Shape("st x 1 | ld x; st y 1 | ld y; ld x", "r0=1 r1=1 r2=0", Strength.RELEASE_ACQUIRE),
    "RWC": Shape("st x 1 | ld x; ld y | st y 1; ld x", "r0=1 r1=0 r2=0", Strength.SC_FENCES),
    "ISA2": Shape(
        "st x 1; st y 1 | ld y; st z 1 | ld z; ld x", "r0=1 r1=1 r2=0", Strength.RELEASE_ACQUIRE
    ),
    "IRIW": Shape(
        "st x 1 | st y 1 | ld x; ld y | ld y; ld x", "r0=1 r1=0 r2=1 r3=0", Strength.SC_FENCES
    ),
    "CoRR": Shape("st x 1 | ld x; ld x", "r0=1 r1=0", Strength.RELAXED),
    "CoWR": Shape("st x 1; ld x | st x 2", "r0=2 x=1", Strength.RELAXED),
    "CoRW": Shape("ld x; st x 1 | st x 2", "r0=2 x=2", Strength.RELAXED),
    "CoWW": Shape("st x 1; st x 2", "x=1", Strength.RELAXED),
}
# Where thread n runs, by the narrowest scope that holds them all.
PLACEMENTS = {"block": "0.0", "gpu": "0.{n}", "sys": "{n}.0"}


def holds(scope: str, placement: str) -> bool:
    return SCOPES.index(scope) >= SCOPES.index(placement)


def form(shape: Shape, strength: Strength, placement: str, scope: str, fence_scope: str) -> Program:
    orders = {"st": "release", "ld": "acquire"} if strength == Strength.RELEASE_ACQUIRE else {}
    between = {
        Strength.ACQ_REL_FENCES: f"; fence.acq_rel.{fence_scope}; ",
        Strength.SC_FENCES: f"; fence.sc.{fence_scope}; ",
    }.get(strength, "; ")
    threads = []
    for n, thread in enumerate(shape.threads.split(" | ")):
        steps = [
            f"{step[:2]}.{orders.get(step[:2], 'relaxed')}.{scope}{step[2:]}"
            for step in thread.split("; ")
        ]
        threads.append(f"{PLACEMENTS[placement].format(n=n)}: {between.join(steps)}")
    return parse(" | ".join(threads))


def interleavings(program: Program) -> set[Outcome]:
    """The outcomes of loads and stores under sequential consistency."""
    outcomes: set[Outcome] = set()

    def run(done: list[int], registers: dict[int, int], memory: dict[str, int]) -> None:
        if done == list(map(len, threads)):
            outcomes.add((*(registers[i] for i in sorted(registers)), *memory.values()))
        for n, steps in enumerate(threads):
            for step in steps[done[n] : done[n] + 1]:
                after = [count + (i == n) for i, count in enumerate(done)]
                if step.register is None:
                    run(after, registers, memory | {str(step.word): step.numbers[0]})
                else:
                    run(after, registers | {step.register: memory[str(step.word)]}, memory)

    threads = [[each for each in thread.instructions if each.word] for thread in program.threads]
    run([0] * len(threads), {}, dict.fromkeys(program.words, 0))
    return outcomes


class Classic(LitmusTest):
    def forms(self, shape: Shape) -> list[tuple[Program, Strength]]:
        """With the strength that each really has: a fence of too narrow a scope does nothing."""
        forms = []
        for placement, scope, strength in product(PLACEMENTS, SCOPES, Strength):
            if holds(scope, placement):
                forms.append((form(shape, strength, placement, scope, scope), strength))
            elif strength >= Strength.ACQ_REL_FENCES:
                forms.append((form(shape, strength, placement, "sys", scope), Strength.RELAXED))
        return forms

    def test_each_shape_in_each_form(self) -> None:
        cases = []
        for name, shape in SHAPES.items():
            forms = self.forms(shape)
            sequential = interleavings(forms[0][0])
            for program, strength in forms:
                allowed = behaviour_of(program)
                weak = program.matching(allowed.with_load_buffering, shape.weak)
                self.assertEqual(len(weak), strength < shape.forbidden_from, program.text)
                self.assertEqual(allowed.with_load_buffering, sequential | weak, program.text)
                reached = sequential if name == "LB" else sequential | weak
                self.assertEqual(allowed.outcomes, reached, program.text)
                self.assertFalse(allowed.has_race or allowed.tolerated, program.text)
                cases.append((program, allowed))
        self.compare(cases)

    def test_atomics_of_too_narrow_a_scope_race(self) -> None:
        narrow = [each for each in product(PLACEMENTS, SCOPES) if not holds(each[1], each[0])]
        programs = [
            form(shape, Strength(i % len(Strength)), *narrow[i % len(narrow)], "sys")
            for i, shape in enumerate(SHAPES.values())
            if "|" in shape.threads
        ]
        cases = [(program, behaviour_of(program)) for program in programs]
        self.assertTrue(all(allowed.has_race for _, allowed in cases))
        self.compare(cases)


if __name__ == "__main__":
    unittest.main()
