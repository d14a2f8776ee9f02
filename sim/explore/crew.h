/*
 * The processes that help a search.
 *
 * The leader searches in the same order with or without them, and only it judges. Helpers search
 * the same states in orders of their own, and mark those as done that hold nothing for the leader,
 * which then skips them. So the findings do not depend on the crew, and no state is lost with a
 * helper.
 */
#ifndef SIM_EXPLORE_CREW_H
#define SIM_EXPLORE_CREW_H

#include "sim/explore/ledger.h"

typedef struct Worker Worker;
typedef struct Crew Crew;

/* A shift is the helpers' work on one ledger. */
typedef struct CrewMethods {
    bool shares_marks; /* then the table may grow only between shifts */
    /* For the leader. */
    void (*begin_shift)(Crew *crew, Worker *leader);
    void (*end_shift)(Crew *crew);
    /* For everybody, every few hundred steps of a shift. False tells a helper that it is over. */
    bool (*keep_in_touch)(Crew *crew, Worker *worker);
    void (*tell_mark)(Crew *crew, Key key, Mark mark, Tally work); /* null if marks are shared */
    /* For helpers. */
    void (*tell_suspect)(Crew *crew, const Schedule *suspect);
} CrewMethods;

struct Crew {
    const CrewMethods *methods;
    uint32_t size;    /* with the leader */
    Schedule suspect; /* a helper's find, for when a limit stops the leader short of it */
    bool has_lost_helper;
};

#endif
