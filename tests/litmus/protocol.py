"""Writes litmus programs as one ordinary protocol, which picks among them with ct_choose."""

import sys
from typing import Sequence

from notation import Instruction, Program, parse

CALLS = {
    "ld": "ct_load",
    "st": "ct_store",
    "red": "ct_add",
    "add": "ct_fetch_add",
    "exch": "ct_exchange",
    "cas": "ct_compare_exchange",
    "fence": "ct_fence",
}

# The programs share their words: the search starts over for each word that it finds contended.
TEMPLATE = """\
#include <crosstalk/protocol.h>

CT_PROTOCOL("litmus tests");
CT_PARAM(ranks, {ranks}, {ranks}, {ranks}, "GPUs");
CT_BUFFER(words, int[{words}]);
CT_BUFFER(chosen, int[1], .space = CT_HOST);

{kernels}
CT_KERNEL(show, int count) {{
    for (int i = 0; i < count; i++)
        ct_output("final", i, words[i]);
}}

CT_MAIN() {{
    if (ct_rank() == 0)
        *chosen = ct_choose({count});
    ct_broadcast(chosen, sizeof *chosen, 0, CT_WORLD, CT_NO_STREAM);
    int program = *chosen, count = 0;
    switch (program) {{
{launches}
    }}
    ct_device_sync();
    ct_barrier(CT_WORLD, CT_NO_STREAM);
    if (ct_rank() == 0) {{
        ct_output("program", 0, program);
        ct_launch(show, 1, 1, CT_DEFAULT_STREAM, count);
    }}
}}
"""


def statement(instruction: Instruction, program: Program) -> str:
    if instruction.operation == "bar":
        return "ct_sync_block();"
    if instruction.operation == "if":
        return f"if (value != {instruction.numbers[0]}) return;"
    arguments = [str(number) for number in instruction.numbers]
    word = f"word[{program.words.index(instruction.word)}]" if instruction.word else None
    if instruction.order and instruction.scope:
        order = "seq_cst" if instruction.order == "sc" else instruction.order
        arguments += [f"CT_{order.upper()}", f"CT_{instruction.scope.upper()}"]
        arguments[:0] = [f"&{word}"] if word else []
        action = f"{CALLS[instruction.operation]}({', '.join(arguments)})"
    else:
        action = " = ".join([str(word), *arguments])
    if instruction.register is None:
        return f"{action};"
    return f'value = {action}; ct_output("r", {instruction.register}, value);'


def warps_of(program: Program) -> list[int]:
    places = [(thread.gpu, thread.block) for thread in program.threads]
    return [places[:index].count(place) for index, place in enumerate(places)]


def kernel(number: int, program: Program) -> str:
    lines = [
        f"/* {' '.join(program.text.split())} */",
        f"CT_KERNEL(program_{number}) {{",
        "    int *word = ct_peer(words, 0), value = 0;",
    ]
    for thread, warp in zip(program.threads, warps_of(program)):
        lines.append(
            f"    if (ct_rank() == {thread.gpu} && ct_block() == {thread.block}"
            f" && ct_warp() == {warp}) {{"
        )
        lines += [f"        {statement(each, program)}" for each in thread.instructions]
        lines.append("    }")
    return "\n".join([*lines, "}", ""])


def launch(number: int, program: Program) -> str:
    blocks = 1 + max(thread.block for thread in program.threads)
    warps = 1 + max(warps_of(program))
    return (
        f"    case {number}: ct_launch(program_{number}, {blocks}, {warps}, CT_DEFAULT_STREAM);"
        f" count = {len(program.words)}; break;"
    )


def protocol_of(programs: Sequence[Program]) -> str:
    return TEMPLATE.format(
        ranks=max(program.gpus for program in programs),
        count=len(programs),
        words=max(1, *(len(program.words) for program in programs)),
        kernels="\n".join(kernel(*each) for each in enumerate(programs)),
        launches="\n".join(launch(*each) for each in enumerate(programs)),
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(f"usage: {sys.argv[0]} PROGRAM... > litmus.c")
    try:
        print(protocol_of([parse(text) for text in sys.argv[1:]]), end="")
    except ValueError as error:
        sys.exit(f"error: {error}")
