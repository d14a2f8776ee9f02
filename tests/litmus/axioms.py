"""
The PTX memory model as axioms: try every candidate execution, and keep the consistent ones.

It shares no idea with the machine: there are no schedules, clocks or histories here. Coherence
order is total, which PTX promises only without races, so a racy program's outcomes mean nothing.
"""

from dataclasses import dataclass, field
from itertools import combinations, permutations, product
from typing import Iterator, Optional

from notation import SCOPES, Instruction, Outcome, Program, Thread

# Row i holds, as bits, the events that event i is related to.
Relation = list[int]
INITIAL = -1


@dataclass(frozen=True)
class Event:
    thread: int
    gpu: int
    block: int
    instruction: Instruction
    writes: bool

    @property
    def reads(self) -> bool:
        return self.instruction.word is not None and self.instruction.operation != "st"

    @property
    def returns_value(self) -> bool:
        return self.instruction.register is not None

    def includes(self, other: "Event") -> bool:
        distance = 2 if self.gpu != other.gpu else 1 if self.block != other.block else 0
        scope = self.instruction.scope
        return scope is not None and SCOPES.index(scope) >= distance


@dataclass(frozen=True)
class Path:
    """One way through a thread, and what it assumes: (register, value, whether they are equal)."""

    events: tuple[Event, ...] = ()
    conditions: tuple[tuple[int, int, bool], ...] = ()


@dataclass
class Behaviour:
    """What PTX allows. All but `with_load_buffering` leave out the executions that need it."""

    outcomes: set[Outcome] = field(default_factory=set)
    has_race: bool = False
    with_load_buffering: set[Outcome] = field(default_factory=set)
    # The tool does not order SC fences that an unsynchronised relay connects. These two bound what
    # it may then report: such executions are judged with no Fence-SC order at all.
    tolerated: set[Outcome] = field(default_factory=set)
    may_race: bool = False


def paths_of(number: int, thread: Thread) -> list[Path]:
    ended: list[Path] = []
    running = [Path()]
    register = 0
    for instruction in thread.instructions:
        register = register if instruction.register is None else instruction.register
        operation = instruction.operation
        extended: list[Path] = []
        for path, holds in product(running, (True, False)):
            conditions = path.conditions
            if operation in ("if", "cas"):
                conditions += ((register, instruction.numbers[0], holds),)
            elif not holds:
                continue
            writes = holds and instruction.word is not None and operation != "ld"
            event = Event(number, thread.gpu, thread.block, instruction, writes)
            stops = operation == "if" and not holds
            (ended if stops else extended).append(Path(path.events + (event,), conditions))
        running = extended
    return ended + running


def closure(relation: Relation) -> Relation:
    rows = list(relation)
    for middle in range(len(rows)):
        onward = rows[middle]
        if onward:
            rows = [row | onward if row >> middle & 1 else row for row in rows]
    return rows


def is_irreflexive(relation: Relation) -> bool:
    return not any(row >> i & 1 for i, row in enumerate(relation))


@dataclass(frozen=True)
class Communication:
    """Reads-from, each write's place in coherence order, and the values that follow from them."""

    source: dict[int, int]
    place: dict[int, int]
    registers: dict[int, int]
    finals: tuple[int, ...]


class Graph:
    """The events of one path through each thread, with the relations that need no choice."""

    def __init__(self, paths: tuple[Path, ...]) -> None:
        self.events = [event for path in paths for event in path.events]
        self.conditions = [condition for path in paths for condition in path.conditions]
        self.all = range(len(self.events))
        self.program_order = [
            sum(1 << j for j in self.all if self.precedes(i, j)) for i in self.all
        ]
        self.fixed_order = self.with_barriers()
        self.conflicts = [
            (i, j)
            for i, j in permutations(self.all, 2)
            if self.events[i].writes and self.word(i) == self.word(j)
        ]
        self.release_heads = [self.pattern_ends(i, "release") for i in self.all]
        self.acquire_tails = [self.pattern_ends(i, "acquire") for i in self.all]
        self.sc_fences = [i for i in self.all if self.events[i].instruction.order == "sc"]
        self.fence_orders = self.list_fence_orders()

    def word(self, i: int) -> Optional[str]:
        return self.events[i].instruction.word

    def precedes(self, i: int, j: int) -> bool:
        return i < j and self.events[i].thread == self.events[j].thread

    def morally_strong(self, i: int, j: int) -> bool:
        one, other = self.events[i], self.events[j]
        return one.thread == other.thread or (one.includes(other) and other.includes(one))

    def with_barriers(self) -> Relation:
        order = list(self.program_order)
        barriers = [i for i in self.all if self.events[i].instruction.operation == "bar"]
        names = {
            i: (
                self.events[i].gpu,
                self.events[i].block,
                sum(self.precedes(j, i) for j in barriers),
            )
            for i in barriers
        }
        for i, j in permutations(barriers, 2):
            if names[i] == names[j]:
                order[i] |= self.program_order[j]
        return order

    def pattern_ends(self, access: int, kind: str) -> list[int]:
        """The events that begin a release pattern with this write, or end an acquire pattern."""
        event = self.events[access]
        releases = kind == "release"
        if not event.instruction.order or not (event.writes if releases else event.returns_value):
            return []
        return [
            i
            for i, end in enumerate(self.events)
            if (i == access or (self.precedes(i, access) if releases else self.precedes(access, i)))
            and end.instruction.order in (kind, "acq_rel", "sc")
            and (
                end.instruction.operation == "fence"
                or (self.word(i) == self.word(access) and (end.writes if releases else end.reads))
            )
        ]

    def list_fence_orders(self) -> set[frozenset[tuple[int, int]]]:
        return {
            frozenset(pair for pair in combinations(order, 2) if self.morally_strong(*pair))
            for order in permutations(self.sc_fences)
            if not any(self.precedes(j, i) for i, j in combinations(order, 2))
        }

    def communications_on(self, word: str) -> Iterator[Communication]:
        """Atomicity is built in: a read-modify-write reads the write just before it."""
        accesses = [i for i in self.all if self.word(i) == word]
        loads = [i for i in accesses if not self.events[i].writes]
        for order in permutations(i for i in accesses if self.events[i].writes):
            if any(self.precedes(j, i) for i, j in combinations(order, 2)):
                continue
            writes = (INITIAL, *order)
            place = {write: position for position, write in enumerate(writes)}
            value = {INITIAL: 0}
            for before, write in zip(writes, order):
                instruction = self.events[write].instruction
                adds = instruction.operation in ("add", "red")
                value[write] = instruction.numbers[-1] + (value[before] if adds else 0)
            updates = {w: before for before, w in zip(writes, order) if self.events[w].reads}
            for sources in product(writes, repeat=len(loads)):
                source = updates | dict(zip(loads, sources))
                registers = {
                    register: value[write]
                    for read, write in source.items()
                    if (register := self.events[read].instruction.register) is not None
                }
                if all(
                    (registers[register] == number) == holds
                    for register, number, holds in self.conditions
                    if register in registers
                ):
                    yield Communication(source, place, registers, (value[writes[-1]],))

    def communications(self, words: tuple[str, ...]) -> Iterator[Communication]:
        """A word's choice that contradicts program order alone is dropped early, for speed."""
        choices = [
            [
                each
                for each in self.communications_on(word)
                if self.obeys(each, self.causality(self.program_order, self.observations(each)))
            ]
            for word in words
        ]
        for parts in product(*choices):
            yield Communication(
                {key: value for part in parts for key, value in part.source.items()},
                {key: value for part in parts for key, value in part.place.items()},
                {key: value for part in parts for key, value in part.registers.items()},
                tuple(part.finals[0] for part in parts),
            )

    def observations(self, communication: Communication) -> list[tuple[int, int]]:
        pairs = []
        for read, write in communication.source.items():
            link = read
            while write != INITIAL and self.morally_strong(write, link):
                pairs.append((write, read))
                link, write = write, communication.source.get(write, INITIAL)
        return pairs

    def synchronisation(self, observations: list[tuple[int, int]]) -> Relation:
        """Base causality order, but for Fence-SC order."""
        synchronised = list(self.fixed_order)
        for write, read in observations:
            for head, tail in product(self.release_heads[write], self.acquire_tails[read]):
                if head != tail and self.morally_strong(head, tail):
                    synchronised[head] |= 1 << tail
        return closure(synchronised)

    def base_orders(self, synchronised: Relation) -> Iterator[Relation]:
        """Base causality order, for each Fence-SC order that does not contradict it."""
        for fence_order in self.fence_orders:
            order = list(synchronised)
            for earlier, later in fence_order:
                order[earlier] |= 1 << later
            order = closure(order)
            if is_irreflexive(order):
                yield order

    def causality(self, base: Relation, observations: list[tuple[int, int]]) -> Relation:
        order = list(base)
        for write, read in observations:
            order[write] |= base[read]
        return order

    def obeys(self, communication: Communication, cause: Relation) -> bool:
        """The Coherence and Causality axioms, which imply sequential consistency per location."""
        source, place = communication.source, communication.place
        for write, other in self.conflicts:
            if write not in place:
                continue
            if cause[write] >> other & 1:
                if place[other if other in place else source[other]] < place[write]:
                    return False
            if cause[other] >> write & 1 and source.get(other) == write:
                return False
        return True

    def races(self, communication: Communication, base: Relation) -> bool:
        """
        As PTX defines it, except that a write also precedes whatever follows a read of a later
        write. Such a pair is in no causality order, but coherence leaves it only one result.
        """
        order = list(base)
        place = communication.place
        for read, source in communication.source.items():
            for write in place.keys() - {INITIAL}:
                if self.word(write) == self.word(read) and place[write] <= place[source]:
                    order[write] |= base[read] if self.events[read].returns_value else 0
        return any(
            not (self.morally_strong(i, j) or order[i] >> j & 1 or order[j] >> i & 1)
            for i, j in self.conflicts
        )

    def flow(self, communication: Communication, order: Relation) -> Relation:
        """What leads to what by `order` and by reads. A red's thread does not wait for its read."""
        flow = list(order)
        for read, write in communication.source.items():
            while self.events[read].returns_value and write != INITIAL:
                flow[write] |= 1 << read
                write = communication.source.get(write, INITIAL)
        return closure(flow)

    def relays_a_fence(
        self, communication: Communication, flow: Relation, synchronised: Relation
    ) -> bool:
        """Whether an SC fence leads to another in a way that leaves their order open."""
        pairs = [(i, j) for i, j in permutations(self.sc_fences, 2) if not self.precedes(j, i)]
        strong = {pair for pair in pairs if self.morally_strong(*pair)}
        forced = {
            (i, j)
            for (i, j), (read, write) in product(strong, communication.source.items())
            if write != INITIAL and self.events[read].returns_value
            if synchronised[i] >> write & 1 and synchronised[read] >> j & 1
        }
        return any(
            (flow[i] & ~synchronised[i]) >> j & 1 and (i, j) not in forced
            for i, j in pairs
            if any(i in pair for pair in strong)
        )

    def control_dependencies(self) -> Relation:
        order = [0 for _ in self.all]
        tested = 0
        for i, event in enumerate(self.events):
            tested = i if event.returns_value else tested
            if event.instruction.operation == "if":
                order[tested] |= self.program_order[i]
        return order


def judge(graph: Graph, communication: Communication, outcome: Outcome, into: Behaviour) -> None:
    observations = graph.observations(communication)
    synchronised = graph.synchronisation(observations)

    def is_consistent(base: Relation) -> bool:
        return graph.obeys(communication, graph.causality(base, observations))

    if not is_irreflexive(synchronised) or not is_consistent(synchronised):
        return
    bases = list(filter(is_consistent, graph.base_orders(synchronised)))
    if bases and is_irreflexive(graph.flow(communication, graph.control_dependencies())):
        into.with_load_buffering.add(outcome)
    flow = graph.flow(communication, graph.fixed_order)
    if not is_irreflexive(flow):
        return
    if bases:
        into.outcomes.add(outcome)
        into.has_race = into.has_race or any(graph.races(communication, base) for base in bases)
    if graph.relays_a_fence(communication, flow, synchronised):
        into.tolerated.add(outcome)
        into.may_race = into.may_race or graph.races(communication, synchronised)


def behaviour_of(program: Program) -> Behaviour:
    behaviour = Behaviour()
    for paths in product(*(paths_of(*each) for each in enumerate(program.threads))):
        graph = Graph(paths)
        for communication in graph.communications(program.words):
            registers = map(communication.registers.get, range(program.registers))
            judge(graph, communication, (*registers, *communication.finals), behaviour)
    return behaviour
