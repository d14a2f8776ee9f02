/* Which steps the search takes at once, and which it branches over. */
#ifndef SIM_EXPLORE_MENU_H
#define SIM_EXPLORE_MENU_H

#include "sim/explore/search.h"

typedef struct Option {
    Step step;
    double priority;
    bool is_natural;
    bool was_put_off; /* because another worker was busy with what follows it */
} Option;

typedef VECTOR(Option) StepOptions;

typedef struct Menu {
    Machine *machine;
    const Guide *guide; /* may be null */
    bool tries_every_send_mode;
    Map contended;
    Alternatives alternatives;
} Menu;

bool is_contended(const Menu *menu, uint64_t object);
/* Whether the step has to wait until no other is left, and is then an option. */
bool is_a_choice(const Menu *menu, const Offer *offer);
bool is_natural_choice_allowed(Menu *menu, ActorId actor, const Offer *offer);
/* In the order in which the leader tries them. */
void list_options(Menu *menu, StepOptions *options);
void menu_free(Menu *menu);

#endif
