"""
Release sequences, acquire patterns, read-modify-writes, cumulativity and plain data. The axioms
must agree with each verdict here, and the tool must list exactly their outcomes.
"""

import unittest

from axioms import behaviour_of
from comparison import LitmusTest
from notation import parse

PUBLISH = "0.0: st.relaxed.gpu d 1; st.release.gpu f 1"
CONSUME = "0.2: ld.acquire.gpu f; ld.relaxed.gpu d"
FENCED_PUBLISH = "0.0: st.relaxed.gpu d 1; fence.sc.gpu; st.relaxed.gpu f 1"
FENCED_CONSUME = "0.2: ld.relaxed.gpu g; fence.sc.gpu; ld.relaxed.gpu d"

# Each is a program and an outcome of it.
FORBIDDEN = {
    "the releaser's own store extends a release": (
        f"{PUBLISH}; st.relaxed.gpu f 2 | {CONSUME}",
        "r0=2 r1=0",
    ),
    "a red extends a release": (f"{PUBLISH} | 0.1: red.relaxed.gpu f 2 | {CONSUME}", "r0=3 r1=0"),
    "an exchange extends a release": (
        f"{PUBLISH} | 0.1: exch.relaxed.gpu f 2 | {CONSUME}",
        "r0=1 r1=2 r2=0",
    ),
    "a chain of two extends a release": (
        f"{PUBLISH} | 0.1: cas.relaxed.gpu f 1 2 | 0.3: red.relaxed.gpu f 4 | {CONSUME}",
        "r1=6 r2=0",
    ),
    "a later acquire of the word completes a pattern": (
        f"{PUBLISH} | 0.1: st.relaxed.gpu f 2 | 0.2: ld.relaxed.gpu f; ld.acquire.gpu f;"
        " ld.relaxed.gpu d",
        "r0=1 r2=0",
    ),
    "a fetch-add and a fence acquire": (
        f"{PUBLISH} | 0.1: add.relaxed.gpu f 2; fence.acquire.gpu; ld.relaxed.gpu d",
        "r0=1 r1=0",
    ),
    "fetch-adds are atomic": ("0.0: add.relaxed.sys x 1 | 1.0: add.relaxed.sys x 1", "x=1"),
    "no store comes between an exchange's halves": (
        "0.0: exch.relaxed.gpu x 1 | 0.1: st.relaxed.gpu x 2",
        "r0=0 x=1",
    ),
    "acq_rel exchanges of one word order their threads": (
        "0.0: st.relaxed.gpu x 1; exch.acq_rel.gpu y 1 | "
        "0.1: exch.acq_rel.gpu y 2; ld.relaxed.gpu x",
        "r1=1 r2=0",
    ),
    "causality crosses scopes": (
        "0.0: st.relaxed.sys d 1; st.release.block f 1 | 0.0: ld.acquire.block f;"
        " st.release.sys g 1 | 1.0: ld.acquire.sys g; ld.relaxed.sys d",
        "r0=1 r1=1 r2=0",
    ),
    "a release passes on what a relaxed load observed": (
        "0.0: st.relaxed.gpu d 1 | 0.1: ld.relaxed.gpu d; st.release.gpu f 1 | " + CONSUME,
        "r0=1 r1=1 r2=0",
    ),
    "a barrier carries what one warp acquired": (
        f"{PUBLISH} | 0.1: ld.acquire.gpu f; bar | 0.1: bar; ld.relaxed.gpu d",
        "r0=1 r1=0",
    ),
    "a fenced relay orders SC fences": (
        f"{FENCED_PUBLISH} | 0.1: ld.relaxed.gpu f; fence.acq_rel.gpu; st.relaxed.gpu g 1"
        f" | {FENCED_CONSUME}",
        "r0=1 r1=1 r2=0",
    ),
    "one relaxed read and a barrier order SC fences": (
        f"{FENCED_PUBLISH} | 0.1: ld.relaxed.gpu f; bar | 0.1: bar; fence.sc.gpu; ld.relaxed.gpu d",
        "r0=1 r1=0",
    ),
    "three SC fences have one order": (
        "0.0: st.relaxed.gpu x 1; fence.sc.gpu; ld.relaxed.gpu y | 0.1: st.relaxed.gpu y 1;"
        " fence.sc.gpu; ld.relaxed.gpu z | 0.2: st.relaxed.gpu z 1; fence.sc.gpu; ld.relaxed.gpu x",
        "r0=0 r1=0 r2=0",
    ),
    "plain data follows its flag": (
        "0.0: st d 1; st.release.sys f 1 | 1.0: ld.acquire.sys f; if 1; ld d",
        "r0=1 r1=0",
    ),
    "a plain store follows the write that it observed": (
        "0.0: st.relaxed.gpu f 1 | 0.1: ld.relaxed.gpu f; if 1; st f 2",
        "r0=1 f=1",
    ),
}

ALLOWED = {
    "another thread's store ends a release": (
        f"{PUBLISH} | 0.1: ld.relaxed.gpu f; st.relaxed.gpu f 2 | {CONSUME}",
        "r0=1 r1=2 r2=0",
    ),
    "a red before the release is no part of it": (
        f"{PUBLISH} | 0.1: red.relaxed.gpu f 2 | {CONSUME}",
        "r0=2 r1=0",
    ),
    "a release of one word is none of another": (
        "0.0: st.relaxed.gpu d 1; st.release.gpu g 1; st.relaxed.gpu f 1 | " + CONSUME,
        "r0=1 r1=0",
    ),
    "a red and a fence acquire nothing": (
        f"{PUBLISH} | 0.1: red.relaxed.gpu f 2; fence.acquire.gpu; ld.relaxed.gpu d",
        "r0=0 f=3",
    ),
    "a failed compare-exchange may read an old value": (
        "0.0: st.relaxed.gpu d 1; st.relaxed.gpu f 1 | 0.1: ld.relaxed.gpu f;"
        " cas.relaxed.gpu d 1 2",
        "r0=1 r1=0",
    ),
    "an exchange may come before an earlier store": (
        "0.0: st.relaxed.gpu d 1; st.relaxed.gpu f 1 | 0.1: ld.relaxed.gpu f; exch.relaxed.gpu d 2",
        "r0=1 r1=0 d=1",
    ),
    "an earlier red may build on a later store": (
        "0.0: red.relaxed.gpu d 1; st.relaxed.gpu f 1 | 0.1: ld.relaxed.gpu f; st.relaxed.gpu d 2",
        "r0=1 d=3",
    ),
    "a relaxed relay does not order SC fences": (
        f"{FENCED_PUBLISH} | 0.1: ld.relaxed.gpu f; if 1; st.relaxed.gpu g 1 | {FENCED_CONSUME}",
        "r0=1 r1=1 r2=0",
    ),
    "a barrier does not carry a relaxed read to a fence": (
        f"{PUBLISH} | 0.1: ld.relaxed.gpu f; bar | 0.1: bar; fence.acq_rel.gpu; ld.relaxed.gpu d",
        "r0=1 r1=0",
    ),
}

RACY = {
    "plain data with no guard": "0.0: st d 1; st.release.gpu f 1 | 0.1: ld.acquire.gpu f; ld d",
    "a relaxed flag": "0.0: st d 1; st.relaxed.gpu f 1 | 0.1: ld.acquire.gpu f; if 1; ld d",
    "a narrow fence": "0.0: st d 1; fence.sc.gpu; st.relaxed.sys f 1"
    " | 1.0: ld.acquire.sys f; if 1; ld d",
    "a narrow link of a chain": "0.0: st d 1; st.release.sys f 1 | 0.1: red.relaxed.gpu f 2"
    " | 1.0: ld.acquire.sys f; if 3; ld d",
    "plain store buffering": "0.0: st x 1; fence.sc.gpu; ld y | 0.1: st y 1; fence.sc.gpu; ld x",
    "barriers of two blocks": "0.0: st d 1; bar | 0.1: bar; ld d",
}


class Patterns(LitmusTest):
    def test_allowed_and_forbidden_outcomes(self) -> None:
        cases = []
        for name, (text, condition) in (FORBIDDEN | ALLOWED).items():
            program = parse(text)
            allowed = behaviour_of(program)
            for outcomes in (allowed.outcomes, allowed.with_load_buffering):
                self.assertEqual(bool(program.matching(outcomes, condition)), name in ALLOWED, name)
            self.assertFalse(allowed.has_race or allowed.may_race, name)
            self.assertLessEqual(allowed.tolerated, allowed.outcomes, name)
            cases.append((program, allowed))
        self.compare(cases)

    def test_races(self) -> None:
        cases = [(program, behaviour_of(program)) for program in map(parse, RACY.values())]
        for program, allowed in cases:
            self.assertTrue(allowed.has_race, program.text)
        self.compare(cases)

    def test_a_mistyped_program_is_refused(self) -> None:
        for text, cause in {
            "st x 1": "does not start with GPU.BLOCK",
            "0.0: store x 1": "is not OPERATION",
            "0.0: ld.release.gpu x": "the order is one of none, relaxed, acquire",
            "0.0: cas.relaxed.gpu x 1": "takes a word and 2 number",
            "0.0: ld x | 0.1: if 1": "follows no instruction that returns a value",
        }.items():
            self.assertRaisesRegex(ValueError, cause, parse, text)


if __name__ == "__main__":
    unittest.main()
