#include "sim/machine/shadow.h"

#include "sim/machine/block_lives.h"
#include "sim/machine/history.h"
#include "sim/machine/observe.h"
#include "sim/machine/posts.h"
#include "sim/machine/spin.h"

/* One access on its way through the cells that it covers. */
typedef struct Visit {
    Accessor accessor;
    Access access;
    Place place;
    uint32_t last_rival; /* plus 1; so that a pair of wide accesses is reported once */
} Visit;

size_t shadow_page_count(const Machine *machine) {
    return machine->space.cells_per_rank * (size_t)machine->program->ranks / PAGE_CELLS + 1;
}

Cell *cell_at(Machine *machine, size_t number) {
    Cell **page = &machine->state->pages[number / PAGE_CELLS];
    if (!*page)
        *page = heap_allocate(machine->heap, PAGE_CELLS * sizeof(Cell));
    return &(*page)[number % PAGE_CELLS];
}

/* The part of `place` that lies in its first cell. */
static Place first_piece(Place place) {
    uint32_t room = CELL_BYTES - place.offset % CELL_BYTES;
    place.size = place.size < room ? place.size : room;
    return place;
}

static Place after_first_piece(Place place) {
    uint32_t size = first_piece(place).size;
    place.offset += size;
    place.size -= size;
    return place;
}

static uint8_t first_mask(Place place) {
    return (uint8_t)(((1U << first_piece(place).size) - 1) << place.offset % CELL_BYTES);
}

static Cell *first_cell(Machine *machine, Place place) {
    return cell_at(machine, place_cell(&machine->space, place));
}

static bool happens_before(const Machine *machine, Stamp stamp, const Accessor *accessor) {
    const Post *post = accessor->post;
    bool crosses_proxies =
        post && post->engine == ENGINE_BULK && !(stamp.post && stamp.post->engine == ENGINE_BULK);
    const View *view = crosses_proxies ? &post->fenced : accessor->view;
    if (!stamp.post)
        return view_covers(view, stamp.epoch);
    return stamp.post == post || post_is_known(stamp.post, view, stamp.is_source_read) ||
           (accessor->is_delivery && post_precedes(machine, stamp.post, post));
}

static bool has_pools(const Machine *machine, Place place) {
    return machine->state->ranks[place.rank].pool_blocks.count > 0;
}

bool is_ordered_before(const Machine *machine, Stamp stamp, const Accessor *accessor) {
    if (happens_before(machine, stamp, accessor))
        return true;
    if (!has_pools(machine, accessor->place))
        return false;
    View users = {0};
    join_former_users(machine, accessor->place, accessor->view, &users);
    bool was_awaited = happens_before(machine, stamp, &(Accessor){.view = &users});
    view_release(machine->heap, &users);
    return was_awaited;
}

static void check_record(Machine *machine, Visit *visit, const Cell *cell, const Record *record,
                         uint8_t mask) {
    note_entry_visited(machine);
    if (!(record->bytes & mask) || !(record->is_write || visit->access.is_write))
        return;
    const Post *post = record->stamp.post;
    if (is_ordered_before(machine, record->stamp, &visit->accessor)) {
        if (post && !record->is_write && !machine->reliances.source_freed_by_causality &&
            post->engine == ENGINE_NIC && !operation_is_get(post->op) &&
            !post_has_witness(post, visit->accessor.view, SAW_COMPLETION))
            machine->reliances.source_freed_by_causality = record->site;
    } else if (visit->last_rival != record->event + 1) {
        visit->last_rival = record->event + 1;
        observe_race(machine, (Access){record->event, record->site, record->is_write, false},
                     visit->access, visit->place, !(cell->written & record->bytes & mask));
    }
}

/* These pile up until the next write. Nothing else races with them or drops them. */
static bool is_read_by_post(const Record *record) {
    return record->stamp.post && !record->is_write;
}

/* Newest first. */
static void check_records(Machine *machine, Visit *visit, const Cell *cell, uint8_t mask) {
    const Record *posted = visit->access.is_write ? cell->records : NULL;
    while (posted && !is_read_by_post(posted))
        posted = posted->next;
    for (const Record *other = cell->records; other && !is_read_by_post(other);
         other = other->next) {
        for (; posted && posted->event > other->event; posted = posted->next)
            check_record(machine, visit, cell, posted, mask);
        check_record(machine, visit, cell, other, mask);
    }
    for (; posted; posted = posted->next)
        check_record(machine, visit, cell, posted, mask);
}

/*
 * Whatever races with an access that is ordered before this one races with this one too, provided
 * that this one is no weaker. So the earlier one can go. A write drops those it raced with as well.
 */
static void remember(Machine *machine, const Visit *visit, Cell *cell, uint8_t mask) {
    const Accessor *accessor = &visit->accessor;
    Record **link = &cell->records;
    while (*link && (visit->access.is_write || !is_read_by_post(*link))) {
        Record *record = *link;
        note_entry_visited(machine);
        if (visit->access.is_write ||
            (!record->is_write && is_ordered_before(machine, record->stamp, accessor)))
            record->bytes &= (uint8_t)~mask;
        if (record->bytes) {
            link = &record->next;
            continue;
        }
        *link = record->next;
        post_release(machine, record->stamp.post);
        heap_release(machine->heap, record, sizeof *record);
    }
    Record *record = HEAP_NEW(machine->heap, Record);
    *record = (Record){
        .stamp = {accessor->view->own, post_share(accessor->post), !visit->access.is_write},
        .site = accessor->site,
        .event = machine->state->events,
        .bytes = mask,
        .is_write = visit->access.is_write};
    if (!is_read_by_post(record))
        link = &cell->records;
    record->next = *link;
    *link = record;
    if (visit->access.is_write)
        cell->written |= mask;
}

/* The write stands in for the history it ends, also in bytes of the word that it leaves alone. */
static void end_history(Machine *machine, Visit *visit, Word *word) {
    for (Place rest = word->place; rest.size; rest = after_first_piece(rest)) {
        Cell *cell = first_cell(machine, rest);
        check_records(machine, visit, cell, first_mask(rest));
        remember(machine, visit, cell, first_mask(rest));
    }
    word_destroy(machine, word);
}

static void check_word(Machine *machine, const Visit *visit, const Word *word) {
    View view = view_share(visit->accessor.view);
    join_former_users(machine, visit->place, visit->accessor.view, &view);
    Accessor accessor = visit->accessor;
    accessor.view = &view;
    word_check_plain(machine, word, &accessor, visit->access.is_write);
    view_release(machine->heap, &view);
}

static Visit visit_of(const Accessor *accessor, Access access, Place place) {
    Visit visit = {*accessor, access, place, 0};
    visit.accessor.place = place;
    return visit;
}

void shadow_access(Machine *machine, const Accessor *accessor, Place place, bool is_write) {
    bool may_be_recycled = has_pools(machine, place);
    if (!is_write &&
        (shadow_is_uninitialized(machine, place) ||
         (may_be_recycled && is_left_from_earlier_life(machine, place, accessor->view))))
        observe_fault(machine, &(Fault){.kind = FAULT_UNINITIALIZED, .place = place});
    if (is_write && may_be_recycled)
        note_write_in_life(machine, place, accessor->view);
    Visit visit = visit_of(accessor, (Access){.is_write = is_write}, place);
    const Word *checked = NULL;
    for (Place rest = place; rest.size; rest = after_first_piece(rest)) {
        Cell *cell = first_cell(machine, rest);
        check_records(machine, &visit, cell, first_mask(rest));
        if (cell->word && cell->word != checked)
            check_word(machine, &visit, cell->word);
        checked = cell->word;
        if (cell->word && is_write)
            end_history(machine, &visit, cell->word);
        remember(machine, &visit, cell, first_mask(rest));
    }
    if (is_write)
        spin_note_write(machine, place);
}

/* A word's history knows only whether the buffer was ever written there. */
static void check_atomic_in_life(Machine *machine, const Accessor *accessor, Place place,
                                 bool is_write) {
    Actor actor = machine->state->actors.items[machine->acting];
    bool only_writes =
        actor.post ? actor.post->signal_op == CT_SIGNAL_SET : actor.agent->request.op == OP_STORE;
    if (!only_writes && !shadow_is_uninitialized(machine, place) &&
        is_left_from_earlier_life(machine, place, accessor->view))
        observe_fault(machine, &(Fault){.kind = FAULT_UNINITIALIZED, .place = place});
    if (is_write)
        note_write_in_life(machine, place, accessor->view);
}

void shadow_check_atomic(Machine *machine, const Accessor *accessor, Place place, bool is_write) {
    if (has_pools(machine, place))
        check_atomic_in_life(machine, accessor, place, is_write);
    Visit visit = visit_of(accessor, (Access){.is_write = is_write, .is_atomic = true}, place);
    for (Place rest = place; rest.size; rest = after_first_piece(rest)) {
        Cell *cell = first_cell(machine, rest);
        check_records(machine, &visit, cell, first_mask(rest));
        if (is_write)
            cell->written |= first_mask(rest);
    }
}

bool shadow_is_uninitialized(Machine *machine, Place place) {
    if (!machine->program->buffers.items[place.buffer].uninitialized)
        return false;
    for (Place rest = place; rest.size; rest = after_first_piece(rest)) {
        unsigned missing = first_mask(rest) & ~(unsigned)first_cell(machine, rest)->written;
        for (uint32_t byte = 0; missing; byte++, missing >>= 1) {
            Place one = {rest.rank, rest.buffer, rest.offset / CELL_BYTES * CELL_BYTES + byte, 1};
            if ((missing & 1) && !program_is_padding(machine->program, one))
                return true;
        }
    }
    return false;
}
