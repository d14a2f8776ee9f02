#include "sim/explore/run_queue.h"

void run_queue_push(RunQueue *queue, Ticket ticket) {
    size_t hole = queue->count;
    VECTOR_PUSH(queue, ticket);
    for (; hole > 0 && queue->items[(hole - 1) / 2].turn > ticket.turn; hole = (hole - 1) / 2)
        queue->items[hole] = queue->items[(hole - 1) / 2];
    queue->items[hole] = ticket;
}

ActorId run_queue_take(RunQueue *queue, size_t position) {
    Ticket *tickets = queue->items;
    ActorId taken = tickets[position].actor;
    Ticket last = tickets[--queue->count];
    size_t hole = position;
    for (size_t child = 0; (child = 2 * hole + 1) < queue->count; hole = child) {
        child += child + 1 < queue->count && tickets[child + 1].turn < tickets[child].turn;
        if (tickets[child].turn >= last.turn)
            break;
        tickets[hole] = tickets[child];
    }
    tickets[hole] = last;
    return taken;
}
