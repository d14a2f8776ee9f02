/*
 * The order among posts, and between posts and agents. A clock slot per queue would be quadratic in
 * the ranks, so a post instead lists the agents' steps that have learnt of its delivery.
 */
#ifndef SIM_MACHINE_POSTS_H
#define SIM_MACHINE_POSTS_H

#include "sim/machine/state.h"

/* The list of one-sided posts and sends from one rank to another. */
Post **posts_between(const Machine *machine, int32_t from, int32_t to);

/* From the agent's request and places, as the newest of `list`. It has no owner yet. */
Post *post_create(Machine *machine, Agent *poster, Engine engine, Post **list);
/* Gives the post to its engine, which owns it until it is done. */
void post_start(Machine *machine, Post *post, Operation first_step);
/* Call it once a post is matched or delivered, so that searches for open ones can end early. */
void post_note_closed(Post *post);
/* Both accept null. */
Post *post_share(Post *post);
void post_release(Machine *machine, Post *post);
void post_drop_payload(Machine *machine, Post *post);

/* The topics of a list's horizons. A queue's number is added to the last. */
enum { SWEEP_COMPLETES, SWEEP_SEES, SWEEP_FENCES, SWEEP_FOLLOWS };

/* One step's work on the one-sided posts of a list. */
typedef struct Sweep {
    int64_t topic;
    const Agent *agent;
    const Post *later; /* on whose behalf, if any */
    /* True if this is left with nothing to do for the post, by anyone ordered after the agent. */
    bool (*visit)(Machine *machine, const struct Sweep *sweep, Post *post);
} Sweep;

/* From `newest`, which may be null, back to the agent's horizon. */
void posts_sweep(Machine *machine, const Sweep *sweep, Post *newest);

/* Whether a ct_net_fence lies between the post and the view. */
bool post_is_fenced(const Post *post, const View *view);
/* Makes a new post pass on, to the gets behind it in its queue, what fences keep ahead of it. */
void post_follow_fenced(Machine *machine, const Post *post, const Agent *poster);
/* Whether the fabric promises to finish with `earlier` before it delivers `later`. */
bool post_precedes(const Machine *machine, const Post *earlier, const Post *later);
/* The newest undelivered post that precedes this one; null if none. */
Post *post_held_up_by(const Machine *machine, const Post *post);

bool post_has_witness(const Post *post, const View *view, Evidence evidence);
/* Whether the view is ordered after the post's read of its source, or else after all of it. */
bool post_is_known(const Post *post, const View *view, bool only_source_read);
void post_witness(Machine *machine, Post *post, const Agent *agent, Evidence evidence);
/* Those that precede the post, and then also the post itself. */
void post_witness_earlier(Machine *machine, const Post *post, const Agent *agent,
                          Evidence evidence);
void post_witness_with_earlier(Machine *machine, Post *post, const Agent *agent, Evidence evidence);

static inline Accessor accessor_of_post(Post *post, bool is_delivery) {
    return (Accessor){.view = &post->view,
                      .post = post,
                      .is_delivery = is_delivery,
                      .where.rank = post->agent.rank,
                      .site = post->site};
}

#endif
