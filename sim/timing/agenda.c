#include "sim/timing/agenda.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static bool is_before(const AgendaBatch *left, const AgendaBatch *right) {
    return left->time_s != right->time_s ? left->time_s < right->time_s
                                         : left->sequence < right->sequence;
}

static void push_batch(Agenda *agenda, AgendaBatch added) {
    VECTOR_PUSH(&agenda->heap, added);
    AgendaBatch *heap = agenda->heap.items;
    size_t hole = agenda->heap.count - 1;
    for (; hole > 0 && is_before(&added, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = added;
}

static void drop_first_batch(Agenda *agenda) {
    AgendaBatch *heap = agenda->heap.items;
    size_t count = --agenda->heap.count;
    AgendaBatch last = heap[count];
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count && is_before(&heap[child + 1], &heap[child]))
            child++;
        if (!is_before(&heap[child], &last))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = last;
}

static AgendaTail *tail_for(Agenda *agenda, double time_s) {
    uint64_t bits = 0;
    memcpy(&bits, &time_s, sizeof bits);
    bits <<= 1; /* 0 and -0 are one time */
    return &agenda->tails[bits * UINT64_C(0x9e3779b97f4a7c15) >> (64 - AGENDA_TAIL_BITS)];
}

static AgendaEntry *entry_at(Agenda *agenda, size_t number) {
    return &agenda->entries.items[number - 1];
}

static size_t new_entry(Agenda *agenda, uint64_t tag) {
    if (!agenda->first_unused) {
        VECTOR_PUSH(&agenda->entries, (AgendaEntry){0});
        agenda->first_unused = agenda->entries.count;
    }
    size_t number = agenda->first_unused;
    agenda->first_unused = entry_at(agenda, number)->next;
    *entry_at(agenda, number) = (AgendaEntry){.tag = tag};
    return number;
}

void agenda_add(Agenda *agenda, double time_s, uint64_t tag) {
    size_t number = new_entry(agenda, tag);
    AgendaTail *tail = tail_for(agenda, time_s);
    if (tail->last && tail->time_s == time_s)
        entry_at(agenda, tail->last)->next = number;
    else
        push_batch(agenda, (AgendaBatch){time_s, agenda->batches++, number});
    *tail = (AgendaTail){time_s, number};
}

double agenda_next_time(const Agenda *agenda) {
    return agenda->heap.count > 0 ? agenda->heap.items[0].time_s : INFINITY;
}

Appointment agenda_take(Agenda *agenda) {
    AgendaBatch *batch = &agenda->heap.items[0];
    size_t number = batch->first;
    AgendaEntry *entry = entry_at(agenda, number);
    Appointment first = {batch->time_s, entry->tag};
    batch->first = entry->next;
    entry->next = agenda->first_unused;
    agenda->first_unused = number;
    if (batch->first)
        return first;
    AgendaTail *tail = tail_for(agenda, first.time_s);
    if (tail->last == number)
        tail->last = 0;
    drop_first_batch(agenda);
    return first;
}

void agenda_free(Agenda *agenda) {
    VECTOR_FREE(&agenda->heap);
    VECTOR_FREE(&agenda->entries);
    *agenda = (Agenda){0};
}
