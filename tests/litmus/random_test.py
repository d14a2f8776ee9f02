"""Seeded random litmus programs. $CROSSTALK_RANDOM_PROGRAMS says how many."""

import os
import unittest

from axioms import behaviour_of
from comparison import LitmusTest
from generator import random_program
from notation import parse


class RandomPrograms(LitmusTest):
    def test_the_tool_finds_exactly_what_the_axioms_allow(self) -> None:
        count = int(os.environ.get("CROSSTALK_RANDOM_PROGRAMS", "60"))
        programs = [parse(random_program(seed)) for seed in range(count)]
        self.compare([(program, behaviour_of(program)) for program in programs])


if __name__ == "__main__":
    unittest.main()
