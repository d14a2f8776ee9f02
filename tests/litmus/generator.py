"""
Random litmus programs. Weak behaviour needs a cycle, so the threads form a ring: each begins on
the word that the one before it ends on.
"""

from random import Random

from notation import ACCESSES, OPERATIONS, RETURNS_VALUE, SCOPES

MOST_WRITES_PER_WORD = 4
MOST_SC_FENCES = 4


class Author:
    def __init__(self, random: Random) -> None:
        self.random = random
        count = random.choice((2, 2, 3, 3, 3, 4))
        gpus, blocks = random.choice(((1, 1), (1, 2), (1, 3), (2, 2)))
        self.places = [(random.randrange(gpus), random.randrange(blocks)) for _ in range(count)]
        self.words = list("xyzw"[:count])
        if random.random() < 0.3:
            self.words[random.randrange(count)] = random.choice(self.words)
        self.writes = dict.fromkeys(self.words, 0)
        self.sc_fences = 0
        self.relaxed_share = random.choice((0.2, 0.6, 1))
        # These two make races, and a racy program says little else, so most have neither.
        self.plain_word = self.words[0] if random.random() < 0.15 else None
        self.narrow_share = 0.2 if random.random() < 0.1 else 0
        # Every thread of the block must reach a barrier, so an `if` rules one out.
        self.has_guards = bool(self.plain_word or self.narrow_share)
        has_barrier = not self.has_guards and random.random() < 0.15
        self.barrier_place = max(self.places, key=self.places.count) if has_barrier else None

    def scope(self, narrow_share: float) -> str:
        if self.random.random() < narrow_share:
            return self.random.choice(SCOPES)
        spans_gpus = len({gpu for gpu, _ in self.places}) > 1
        return self.random.choice(SCOPES[2 if spans_gpus else len(set(self.places)) > 1 :])

    def access(self, word: str, usual: str) -> list[str]:
        operation = usual if self.random.random() < 0.6 else self.random.choice(ACCESSES)
        if self.writes[word] == MOST_WRITES_PER_WORD:
            operation = "ld"
        earlier = self.writes[word]
        self.writes[word] += operation != "ld"
        orders, count = OPERATIONS[operation]
        numbers = [self.random.randint(0, earlier), earlier + 1][2 - count :]
        name = operation
        if word != self.plain_word or None not in orders:
            relaxed = self.random.random() < self.relaxed_share
            order = "relaxed" if relaxed else self.random.choice(orders[-1:] + orders[2:])
            name += f".{order}.{self.scope(self.narrow_share)}"
        steps = [" ".join([name, word, *map(str, numbers)])]
        if operation in RETURNS_VALUE and earlier and self.has_guards:
            steps.append(f"if {self.random.randint(1, earlier)}")
        return steps

    def fence(self) -> list[str]:
        order = self.random.choice(("", "", "", "acquire", "release", "acq_rel", "sc", "sc", "sc"))
        self.sc_fences += order == "sc"
        if not order or (order == "sc" and self.sc_fences > MOST_SC_FENCES):
            return []
        return [f"fence.{order}.{self.scope(0.3)}"]

    def thread(self, number: int) -> str:
        first, last = self.words[number], self.words[(number + 1) % len(self.words)]
        place = self.places[number]
        steps = self.access(first, "ld" if number and self.random.random() < 0.7 else "st")
        steps += self.fence()
        if self.random.random() < 0.3:
            word = self.random.choice((first, last, *self.words))
            steps += self.access(word, self.random.choice(("ld", "st"))) + self.fence()
        if self.random.random() < 0.9:
            ends_ring = number == len(self.words) - 1
            steps += self.access(last, "ld" if self.random.random() < 0.2 + ends_ring / 2 else "st")
        if place == self.barrier_place:
            steps.insert(self.random.randint(0, len(steps)), "bar")
        return f"{place[0]}.{place[1]}: {'; '.join(steps)}"


def random_program(seed: int) -> str:
    author = Author(Random(seed))
    return " | ".join(author.thread(number) for number in range(len(author.places)))
