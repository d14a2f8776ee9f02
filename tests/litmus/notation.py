"""Litmus programs, and the one-line notation that docs/litmus.md describes."""

import re
from dataclasses import dataclass
from typing import Optional

SCOPES = ("block", "gpu", "sys")
# For each operation: its orders (None is a plain access), and how many numbers it takes.
OPERATIONS: dict[str, tuple[tuple[Optional[str], ...], int]] = {
    "ld": ((None, "relaxed", "acquire"), 0),
    "st": ((None, "relaxed", "release"), 1),
    "red": (("relaxed", "release"), 1),
    "add": (("relaxed", "acquire", "release", "acq_rel"), 1),
    "exch": (("relaxed", "acquire", "release", "acq_rel"), 1),
    "cas": (("relaxed", "acquire", "release", "acq_rel"), 2),
    "fence": (("acquire", "release", "acq_rel", "sc"), 0),
    "bar": ((None,), 0),
    "if": ((None,), 1),
}
RETURNS_VALUE = ("ld", "add", "exch", "cas")
ACCESSES = (*RETURNS_VALUE, "st", "red")

# What each instruction that returns a value got (None if it did not run), in the order of the text,
# and then each word's final value, in the order of the alphabet.
Outcome = tuple[Optional[int], ...]


@dataclass(frozen=True)
class Instruction:
    operation: str
    order: Optional[str]
    scope: Optional[str]
    word: Optional[str]
    numbers: tuple[int, ...]
    register: Optional[int]


@dataclass(frozen=True)
class Thread:
    gpu: int
    block: int
    instructions: tuple[Instruction, ...]


@dataclass(frozen=True)
class Program:
    text: str
    threads: tuple[Thread, ...]
    registers: int
    words: tuple[str, ...]

    @property
    def gpus(self) -> int:
        return 1 + max(thread.gpu for thread in self.threads)

    def describe(self, outcome: Outcome) -> str:
        names = [f"r{number}" for number in range(self.registers)] + list(self.words)
        return " ".join(f"{n}={v}" for n, v in zip(names, outcome) if v is not None)

    def matching(self, outcomes: set[Outcome], condition: str) -> set[Outcome]:
        """Those that have every value of a condition such as "r0=1 x=2"."""
        wanted = set(condition.split())
        return {outcome for outcome in outcomes if wanted <= set(self.describe(outcome).split())}


def parse_instruction(text: str, register: int) -> Instruction:
    match = re.fullmatch(r"(\w+)(?:\.(\w+)\.(block|gpu|sys))?(?: +([a-z]))?((?: +-?\d+)*)", text)
    if not match or match[1] not in OPERATIONS:
        raise ValueError(f"'{text}' is not OPERATION[.ORDER.SCOPE] [WORD] [NUMBER...]")
    operation, order, scope, word, rest = match.groups()
    orders, count = OPERATIONS[operation]
    numbers = tuple(map(int, rest.split()))
    if order not in orders:
        raise ValueError(f"'{text}': the order is one of {', '.join(o or 'none' for o in orders)}")
    if len(numbers) != count or (word is not None) != (operation in ACCESSES):
        words = "a word" if operation in ACCESSES else "no word"
        raise ValueError(f"'{text}': {operation} takes {words} and {count} number(s)")
    return Instruction(
        operation, order, scope, word, numbers, register if operation in RETURNS_VALUE else None
    )


def parse(text: str) -> Program:
    threads = []
    registers = 0
    for part in text.split("|"):
        match = re.fullmatch(r"(\d+)\.(\d+):(.*)", part.strip(), re.DOTALL)
        if not match:
            raise ValueError(f"'{part.strip()}' does not start with GPU.BLOCK:")
        first_register = registers
        instructions = []
        for piece in filter(None, map(str.strip, match[3].split(";"))):
            instructions.append(parse_instruction(piece, registers))
            registers += instructions[-1].register is not None
            if instructions[-1].operation == "if" and registers == first_register:
                raise ValueError(f"'{piece}' follows no instruction that returns a value")
        threads.append(Thread(int(match[1]), int(match[2]), tuple(instructions)))
    words = {each.word for thread in threads for each in thread.instructions if each.word}
    return Program(text, tuple(threads), registers, tuple(sorted(words)))
