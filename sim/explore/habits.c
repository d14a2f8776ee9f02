#include "sim/explore/habits.h"

enum { MOST_STRAY_BITS = 8 };

static Habit draw_habit(Random *random) {
    Habit habit = {.is_natural = random_below(random, 2)};
    /* The last alternative is the stalest value, an eager send, or "not yet". */
    habit.position = random_below(random, 2) ? UINT32_MAX : (uint32_t)random_next(random);
    uint64_t temper = random_below(random, 3);
    habit.stray_odds = temper < 2 ? temper : (uint64_t)2 << random_below(random, MOST_STRAY_BITS);
    return habit;
}

void habits_draw(Habits *habits, Random *random) {
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
        habits->by_topic[topic] = draw_habit(random);
}

static Topic topic_of(const Offer *offer) {
    if (offer->chooses_send_mode)
        return TOPIC_SEND_MODE;
    if (offer->op == OP_CHOOSE)
        return TOPIC_CHOOSE;
    if (offer->op == OP_LOAD || operation_is_wait(offer->op))
        return TOPIC_READ;
    return operation_is_atomic(offer->op) || offer->op == OP_DELIVER_SIGNAL ? TOPIC_WRITE
                                                                            : TOPIC_OTHER;
}

int32_t habits_choose(Habits *habits, Random *random, Machine *machine, ActorId actor,
                      const Offer *offer, bool may_be_looping) {
    Alternatives *alternatives = &habits->alternatives;
    machine_alternatives(machine, actor, alternatives);
    size_t count = alternatives->count;
    if (count == 1)
        return alternatives->items[0].choice;
    /* The chance to miss a value is rare, and mostly a bug. */
    if (VECTOR_LAST(alternatives)->choice == CHOICE_MISS && random_below(random, 2))
        return CHOICE_MISS;
    Topic topic = topic_of(offer);
    static const Habit EVEN_HANDED = {.is_natural = true, .stray_odds = 2};
    const Habit *habit = may_be_looping ? &EVEN_HANDED : &habits->by_topic[topic];
    if (habit->stray_odds && random_below(random, habit->stray_odds) == 0)
        return alternatives->items[random_below(random, count)].choice;
    if (!habit->is_natural)
        return alternatives->items[(habit->position * (uint64_t)count) >> 32].choice;
    for (size_t i = 0; i < count; i++)
        if (alternatives->items[i].choice == offer->natural_choice)
            return offer->natural_choice;
    return alternatives->items[0].choice;
}
