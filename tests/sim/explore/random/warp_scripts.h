/* The program of warps that is being written, and how it reaches warp_interpreter.c. */
#ifndef TESTS_SIM_EXPLORE_RANDOM_WARP_SCRIPTS_H
#define TESTS_SIM_EXPLORE_RANDOM_WARP_SCRIPTS_H

#include "tests/sim/explore/protocols/warp_script.h"
#include "tests/sim/explore/random/author.h"

enum { RANKS = 2 };

typedef struct Instruction {
    int warp; /* of the whole program */
    Opcode opcode;
    int index, rank, value;
    ct_order order;
    ct_scope scope;
    ct_compare compare;
} Instruction;

typedef struct WarpProgram {
    Instruction instructions[2 * MOST_INSTRUCTIONS];
    int length, warps;
    int ranks[MOST_WARPS];   /* on which each warp runs */
    int warps_per_block;     /* at most */
    int idle_streams;        /* they push the warps' clock slots into another chunk */
    bool reads_final_values; /* in a second kernel */
    Telling telling;
} WarpProgram;

extern const Interpreter warp_interpreter;

/* A kernel's instructions past MOST_INSTRUCTIONS are dropped. */
void install_warp_program(Program *interpreter, const WarpProgram *program);

#endif
