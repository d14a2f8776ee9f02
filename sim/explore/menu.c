#include "sim/explore/menu.h"

bool is_contended(const Menu *menu, uint64_t object) {
    return object && map_find(&menu->contended, (Key){.low = object});
}

/*
 * Where all steps commute, an eager send only removes waiting, and waiting for the receiver shows
 * every hazard that it would. That holds with receives from any source too, until the machine
 * reports a send that could have come in time for one. Anywhere else it lets more orders happen.
 */
static bool is_own_choice(const Menu *menu, const Offer *offer) {
    return offer->is_free_choice ||
           (offer->chooses_send_mode && (menu->contended.count || menu->tries_every_send_mode));
}

bool is_a_choice(const Menu *menu, const Offer *offer) {
    return offer->object == OBJECT_ALWAYS_CONTENDED || is_own_choice(menu, offer) ||
           is_contended(menu, offer->object);
}

static bool is_allowed(const Menu *menu, ActorId actor, const Offer *offer,
                       const Alternative *alternative, double *priority) {
    const Guide *guide = menu->guide;
    return !guide || guide->allows(guide->context, actor, offer, alternative, priority);
}

bool is_natural_choice_allowed(Menu *menu, ActorId actor, const Offer *offer) {
    if (!menu->guide)
        return true;
    machine_alternatives(menu->machine, actor, &menu->alternatives);
    double priority = 0;
    for (size_t i = 0; i < menu->alternatives.count; i++)
        if (menu->alternatives.items[i].choice == offer->natural_choice)
            return is_allowed(menu, actor, offer, &menu->alternatives.items[i], &priority);
    return false;
}

/* Keeps equal priorities in their order, with the natural choice first among an actor's. */
static void add_option(StepOptions *list, Option option, size_t earliest) {
    VECTOR_PUSH(list, option);
    Option *options = list->items;
    for (size_t i = list->count - 1;
         i > 0 && (options[i - 1].priority > option.priority ||
                   (options[i - 1].priority == option.priority && i > earliest));
         i--) {
        options[i] = options[i - 1];
        options[i - 1] = option;
    }
}

static void add_options_of(Menu *menu, StepOptions *options, ActorId actor, const Offer *offer) {
    size_t first = options->count;
    machine_alternatives(menu->machine, actor, &menu->alternatives);
    for (size_t i = 0; i < menu->alternatives.count; i++) {
        const Alternative *alternative = &menu->alternatives.items[i];
        Option option = {.step = {actor, alternative->choice},
                         .is_natural = alternative->choice == offer->natural_choice};
        if (is_allowed(menu, actor, offer, alternative, &option.priority))
            add_option(options, option, option.is_natural ? first : SIZE_MAX);
    }
}

/* A free choice concerns its agent alone, so the others can wait until it is made. */
void list_options(Menu *menu, StepOptions *options) {
    Offer offer;
    options->count = 0;
    for (ActorId actor = 1, limit = machine_actor_limit(menu->machine); actor < limit; actor++) {
        if (!machine_offer(menu->machine, actor, &offer))
            continue;
        if (!is_own_choice(menu, &offer) || is_contended(menu, offer.object)) {
            add_options_of(menu, options, actor, &offer);
            continue;
        }
        StepOptions own = {0};
        add_options_of(menu, &own, actor, &offer);
        if (own.count) {
            VECTOR_FREE(options);
            *options = own;
            return;
        }
    }
}

void menu_free(Menu *menu) {
    map_free(&menu->contended);
    VECTOR_FREE(&menu->alternatives);
}
