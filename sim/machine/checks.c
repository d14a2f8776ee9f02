/* The calls that touch no memory: compute, free choices, outputs and assertions. */
#include "sim/machine/observe.h"
#include "sim/machine/rules.h"

static void offer_compute(Machine *machine, Agent *agent, Offer *offer) {
    (void)machine;
    offer->nanoseconds = agent->request.operand;
}

const Rule compute_rule = {.offer = offer_compute, .perform = perform_nothing};

static void offer_choose(Machine *machine, Agent *agent, Offer *offer) {
    (void)machine, (void)agent;
    offer->is_free_choice = true;
}

static void list_choices(Machine *machine, Agent *agent, Alternatives *alternatives) {
    (void)machine;
    for (int32_t choice = 0; choice < agent->request.operand; choice++)
        VECTOR_PUSH(alternatives, (Alternative){choice, true, choice});
}

static Outcome perform_choose(Machine *machine, Agent *agent, int32_t choice) {
    rank_of(machine, agent)->has_chosen = true;
    return (Outcome){.result = choice};
}

const Rule choose_rule = {
    .offer = offer_choose, .alternatives = list_choices, .perform = perform_choose};

static bool is_declared(const Machine *machine, const Rank *rank, const Output *output) {
    const OwnOutput *own = rank->outputs.items;
    for (uint32_t i = rank->outputs.count; i-- > 0 && own[i].highest_index >= output->index;) {
        note_entry_visited(machine);
        if (output_order(&machine->state->outputs.items[own[i].position], output) == 0)
            return true;
    }
    return false;
}

static void declare(Machine *machine, Rank *rank, const Output *output) {
    OwnOutput own = {machine->state->outputs.count, output->index};
    uint32_t count = rank->outputs.count;
    if (count && rank->outputs.items[count - 1].highest_index > own.highest_index)
        own.highest_index = rank->outputs.items[count - 1].highest_index;
    LIST_PUSH(machine->heap, &rank->outputs, own);
    LIST_PUSH(machine->heap, &machine->state->outputs, *output);
}

static Outcome perform_output(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    const Request *request = &agent->request;
    State *state = machine->state;
    Output output = {request->text, agent->name.rank, (int32_t)request->operand,
                     request->type, request->value,   state->events};
    charge_for_list(machine, state->outputs.count / (uint32_t)machine->program->ranks);
    if (is_declared(machine, rank_of(machine, agent), &output))
        stop_agent(machine, agent, FAULT_MISUSE, "give each output of a rank its own name or index",
                   "the output %s[%d] is declared twice", output.name, output.index);
    else
        declare(machine, rank_of(machine, agent), &output);
    return (Outcome){.result = output.value};
}

const Rule output_rule = {.perform = perform_output};

int output_order(const Output *left, const Output *right) {
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    if (left->index != right->index)
        return left->index < right->index ? -1 : 1;
    return strcmp(left->name, right->name);
}

static Outcome perform_fail(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    stop_agent(machine, agent, FAULT_ASSERTION, NULL, "%s", agent->request.text);
    return (Outcome){0};
}

const Rule fail_rule = {.perform = perform_fail};
