/* MPI's matching. The steps belong to the receive: it is matched, and then its data is delivered.
 */
#ifndef SIM_MACHINE_MATCHING_H
#define SIM_MACHINE_MATCHING_H

#include "sim/machine/state.h"

bool receive_is_possible(const Machine *machine, const Post *receive, Waiters **waiters);
void offer_receive(const Machine *machine, const Post *receive, Offer *offer);
/* The send that the receive would take from that rank; null if none. */
Post *candidate_from(const Machine *machine, const Post *receive, int32_t sender);
void list_senders(const Machine *machine, const Post *receive, Alternatives *alternatives);
void match_message(Machine *machine, Post *receive, int32_t sender);
/* Moves the matched send's data into the receive's payload, and returns its size. */
uint32_t collect_message(Machine *machine, Post *receive);

/*
 * A send conflicts with a receive from any source that it would have fitted, unless it is ordered
 * after that one's completion. It might have come in time, had some earlier send been eager.
 */
void note_any_source_receive(Machine *machine, const Agent *agent, const Post *receive);
void check_for_missed_receive(Machine *machine, const Post *send);

/* Once nothing is left to run. */
void report_lost_messages(Machine *machine);

/* Equal for equal groups, however they are spelt. */
Key group_key(const Machine *machine, ct_group group);

#endif
