#include "sim/machine/senders.h"

#include "sim/machine/matching.h"

bool is_blocking_any_source_match(const Machine *machine, ActorId actor) {
    const Post *post = machine->state->actors.items[actor].post;
    return post && post->next_step == OP_MATCH && post->op == OP_RECV &&
           post->peer == CT_ANY_SOURCE && post->agent.kind == AGENT_HOST;
}

Likeness compare_messages(const Machine *machine, ActorId receive, const int32_t ranks[2],
                          SourceLine *line) {
    const Post *post = machine->state->actors.items[receive].post;
    const Post *one = candidate_from(machine, post, ranks[0]);
    const Post *other = candidate_from(machine, post, ranks[1]);
    *line = program_line(machine->program, other->site);
    if (one->actor || other->actor) /* its source has yet to be read */
        return MESSAGES_UNRELATED;
    bool should_agree = one->call == other->call && !machine->state->ranks[ranks[0]].has_chosen &&
                        !machine->state->ranks[ranks[1]].has_chosen;
    if (one->tag != other->tag || one->size != other->size ||
        (one->size && memcmp(one->payload, other->payload, one->size) != 0))
        return should_agree ? MESSAGES_DIFFER : MESSAGES_UNRELATED;
    return one->op == OP_SSEND || other->op == OP_SSEND ? MESSAGES_UNRELATED : MESSAGES_ALIKE;
}

Key key_of_private_state(Machine *machine, const AgentName *name) {
    Key keys[2] = {{0}};
    for (uint32_t i = 0; i < machine->state->actors.count; i++) {
        Agent *agent = machine->state->actors.items[i].agent;
        if (agent && agent_name_equal(&agent->name, name))
            keys[0] = coroutine_hash(&agent->coroutine);
    }
    for (Place copy = {.rank = name->rank}; copy.buffer < machine->program->buffers.count;
         copy.buffer++) {
        keys[1] = key_of_bytes(place_memory(&machine->space, copy),
                               machine->program->buffers.items[copy.buffer].size);
        keys[0] = key_of_bytes(keys, sizeof keys);
    }
    return keys[0];
}

void withhold_senders_views(Machine *machine, const AgentName *receiver) {
    machine->uninformed_receiver = receiver;
}
