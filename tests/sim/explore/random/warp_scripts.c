#include "tests/sim/explore/random/warp_scripts.h"

static struct {
    WarpProgram program;
    ct_launch_request launches[RANKS], finish;
} current;

static void encode(ct_launch_request *launch, int position, const Instruction *instruction) {
    int64_t bits = instruction->opcode << OPCODE_SHIFT |
                   (unsigned)instruction->index << INDEX_SHIFT |
                   (unsigned)instruction->rank << RANK_SHIFT | instruction->order << ORDER_SHIFT |
                   instruction->scope << SCOPE_SHIFT | instruction->compare << COMPARE_SHIFT |
                   (unsigned)(instruction->value + VALUE_BIAS) << VALUE_SHIFT;
    if (position < MOST_INSTRUCTIONS)
        launch->arguments[position / INSTRUCTIONS_PER_ARGUMENT].integer |=
            bits << position % INSTRUCTIONS_PER_ARGUMENT * INSTRUCTION_BITS;
}

static ct_launch_request launch_of(const Program *interpreter, const WarpProgram *program,
                                   int rank) {
    ct_launch_request launch = {.kernel = interpreter->kernels.items[0]};
    launch.arguments[0].integer = (int64_t)program->telling << TELLING_SHIFT;
    int warps = 0;
    for (int warp = 0, position = 0; warp < program->warps; warp++) {
        if (program->ranks[warp] != rank)
            continue;
        for (int i = 0; i < program->length; i++)
            if (program->instructions[i].warp == warp)
                encode(&launch, position++, &program->instructions[i]);
        position++;
        warps++;
    }
    launch.warps = warps < program->warps_per_block ? warps : program->warps_per_block;
    launch.blocks = (warps + program->warps_per_block - 1) / program->warps_per_block;
    return launch;
}

ON_AGENT_STACK static void host_main(void) {
    const ct_launch_request *launch = &current.launches[ct_rank()];
    for (int i = 0; ct_rank() == 0 && i < current.program.idle_streams; i++)
        ct_stream_create(CT_NON_BLOCKING);
    if (launch->blocks)
        ct_submit_launch(launch);
    if (!current.program.reads_final_values)
        return;
    ct_device_sync();
    ct_sync_all();
    if (ct_rank() == 0)
        ct_submit_launch(&current.finish);
}

void install_warp_program(Program *interpreter, const WarpProgram *program) {
    current.program = *program;
    current.finish =
        (ct_launch_request){.kernel = interpreter->kernels.items[1], .blocks = 1, .warps = 1};
    for (int rank = 0; rank < RANKS; rank++)
        current.launches[rank] = launch_of(interpreter, program, rank);
    interpreter->main = host_main;
}

#define WARP_OPCODE_NAME(name) #name,

static void print(Text *text) {
    static const char *const NAMES[] = {WARP_OPCODES(WARP_OPCODE_NAME)};
    static const char *const TELLINGS[] = {"", "; outputs come last", "; no outputs"};
    const WarpProgram *program = &current.program;
    text_append(text, "  up to %d warps in a block%s%s\n", program->warps_per_block,
                TELLINGS[program->telling],
                program->reads_final_values ? "; final values are outputs" : "");
    for (int warp = 0; warp < program->warps; warp++) {
        for (int i = 0; i < program->length; i++) {
            const Instruction *step = &program->instructions[i];
            if (step->warp == warp)
                text_append(text, "  warp %d on rank %d: %s [%d] of rank %d, %s %d (%s, %s)\n",
                            warp, program->ranks[warp], NAMES[step->opcode], step->index,
                            step->rank, name_of(&compare_names, step->compare), step->value,
                            name_of(&order_names, step->order), name_of(&scope_names, step->scope));
        }
    }
}

const Interpreter warp_interpreter = {"warp_interpreter.c", print, false};
