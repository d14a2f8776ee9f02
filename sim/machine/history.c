#include "sim/machine/history.h"

#include "sim/machine/actors.h"
#include "sim/machine/observe.h"
#include "sim/machine/posts.h"
#include "sim/machine/shadow.h"
#include "sim/machine/spin.h"

static void set_cells(Machine *machine, Place place, Word *word) {
    size_t first = place_cell(&machine->space, place);
    for (size_t i = 0; i < place.size / CELL_BYTES; i++)
        cell_at(machine, first + i)->word = word;
}

Word *word_at(Machine *machine, Place place, ct_type type) {
    size_t first = place_cell(&machine->space, place);
    for (size_t i = 0; i < place.size / CELL_BYTES; i++) {
        Word *word = cell_at(machine, first + i)->word;
        if (word)
            return word->place.size == place.size ? word : NULL;
    }
    Word *word = HEAP_NEW(machine->heap, Word);
    word->place = place;
    word->narrowest = CT_SYS;
    word->starts_unwritten = shadow_is_uninitialized(machine, place);
    LIST_PUSH(machine->heap, &word->writes,
              (Write){.scope = CT_SYS, .value = place_load(&machine->space, place, type)});
    set_cells(machine, place, word);
    return word;
}

void word_destroy(Machine *machine, Word *word) {
    for (uint32_t i = 0; i < word->writes.count; i++) {
        Write *write = &word->writes.items[i];
        post_release(machine, write->post);
        view_release(machine->heap, &write->view);
        for (int scope = 0; scope < SCOPES; scope++)
            view_release(machine->heap, &write->released[scope]);
    }
    LIST_FREE(machine->heap, &word->writes);
    LIST_FREE(machine->heap, &word->reads);
    LIST_FREE(machine->heap, &word->absorbed);
    wake_all(machine, &word->waiters);
    set_cells(machine, word->place, NULL);
    heap_release(machine->heap, word, sizeof *word);
}

uint32_t word_chain_start(const Word *word, uint32_t index) {
    while (word->writes.items[index].kind >= WRITE_ADD)
        index--;
    return index;
}

bool word_has_store_between(const Word *word, uint32_t first, uint32_t last) {
    for (uint32_t i = first + 1; i <= last; i++)
        if (word->writes.items[i].kind == WRITE_STORE)
            return true;
    return false;
}

bool word_has_room_after(const Word *word, uint32_t index) {
    const Write *writes = word->writes.items;
    for (index++; index < word->writes.count && writes[index].kind != WRITE_STORE; index++)
        if (writes[index].kind == WRITE_UPDATE || writes[index].was_read)
            return false;
    return true;
}

Knowledge knowledge_of(const Machine *machine, const Word *word, const Accessor *accessor) {
    Knowledge knowledge = {machine, word, *accessor, 0};
    for (uint32_t i = word->reads.count;
         i-- > 0 && word->reads.items[i].newest_source > knowledge.seen;) {
        const Read *read = &word->reads.items[i];
        note_entry_visited(machine);
        if (read->source > knowledge.seen && view_covers(accessor->view, read->epoch))
            knowledge.seen = read->source;
    }
    return knowledge;
}

Knowledge knowledge_of_write(const Machine *machine, const Word *word, const Write *write) {
    Accessor author = {.view = &write->view, .post = write->post, .is_delivery = write->post};
    return knowledge_of(machine, word, &author);
}

bool knows_write(const Knowledge *knowledge, uint32_t index) {
    return index <= knowledge->seen ||
           is_ordered_before(knowledge->machine, write_stamp(&knowledge->word->writes.items[index]),
                             &knowledge->accessor);
}

uint32_t knowledge_floor(const Knowledge *knowledge) {
    uint32_t index = word_newest(knowledge->word);
    for (; !knows_write(knowledge, index); index--)
        note_entry_visited(knowledge->machine);
    return index;
}

static ct_scope spread_with(const Word *word, Locality where) {
    ct_scope distance = scope_between(word->origin, where);
    return distance > word->spread ? distance : word->spread;
}

/* Call it before the access is added. */
static void note_scope(Word *word, Locality where, ct_scope scope) {
    if (word->writes.count == 1 && word->reads.count == 0)
        word->origin = where;
    word->spread = spread_with(word, where);
    word->narrowest = scope < word->narrowest ? scope : word->narrowest;
}

/* Two localities are no further from each other than the further one is from a third. */
static bool agrees_with_all(const Word *word, Locality where, ct_scope scope) {
    ct_scope needed = spread_with(word, where);
    return scope >= needed && word->narrowest >= needed;
}

static void check_history(Machine *machine, const Knowledge *knowledge, Access access,
                          ct_scope scope) {
    const Word *word = knowledge->word;
    Locality where = knowledge->accessor.where;
    if (access.is_atomic && agrees_with_all(word, where, scope))
        return;
    for (uint32_t i = knowledge->seen + 1; i < word->writes.count; i++) {
        const Write *write = &word->writes.items[i];
        note_entry_visited(machine);
        if (!(access.is_atomic && scopes_agree(where, scope, write->where, write->scope)) &&
            !knows_write(knowledge, i))
            observe_race(machine, (Access){write->event, write->site, true, true}, access,
                         word->place, false);
    }
    for (uint32_t i = 0; access.is_write && i < word->reads.count; i++) {
        const Read *read = &word->reads.items[i];
        note_entry_visited(machine);
        if (!(access.is_atomic && scopes_agree(where, scope, read->where, read->scope)) &&
            !view_covers(knowledge->accessor.view, read->epoch) && !read->is_part_of_write)
            observe_race(machine, (Access){read->event, read->site, false, true}, access,
                         word->place, read->source == 0 && word->starts_unwritten);
    }
}

void word_check_plain(Machine *machine, const Word *word, const Accessor *accessor, bool is_write) {
    Knowledge knowledge = knowledge_of(machine, word, accessor);
    check_history(machine, &knowledge, (Access){.is_write = is_write}, CT_BLOCK);
}

void word_check_atomic(Machine *machine, const Knowledge *knowledge, ct_scope scope,
                       bool is_write) {
    charge_for_list(machine, knowledge->word->writes.count + knowledge->word->reads.count);
    shadow_check_atomic(machine, &knowledge->accessor, knowledge->word->place, is_write);
    check_history(machine, knowledge, (Access){.is_write = is_write, .is_atomic = true}, scope);
}

static void update_newest_sources(Word *word, uint32_t first) {
    Read *reads = word->reads.items;
    for (uint32_t i = first; i < word->reads.count; i++) {
        uint32_t before = i ? reads[i - 1].newest_source : 0;
        reads[i].newest_source = reads[i].source > before ? reads[i].source : before;
    }
}

void word_put_read(Machine *machine, Word *word, uint32_t index, const Read *read) {
    note_scope(word, read->where, read->scope);
    if (index == word->reads.count)
        LIST_PUSH(machine->heap, &word->reads, *read);
    else
        word->reads.items[index] = *read;
    update_newest_sources(word, index);
}

void word_insert(Machine *machine, Word *word, uint32_t index, const Write *write) {
    int64_t old_value = word->writes.items[word_newest(word)].value;
    note_scope(word, write->where, write->scope);
    LIST_PUSH(machine->heap, &word->writes, *write);
    Write *writes = word->writes.items;
    if (index + 1 < word_newest(word)) {
        memmove(&writes[index + 2], &writes[index + 1],
                (word_newest(word) - index - 1) * sizeof *writes);
        writes[index + 1] = *write;
        uint64_t shift = (uint64_t)write->value - (uint64_t)writes[index].value;
        for (uint32_t i = index + 2; i < word->writes.count && writes[i].kind == WRITE_ADD; i++)
            writes[i].value = (int64_t)((uint64_t)writes[i].value + shift);
        for (uint32_t i = 0; i < word->reads.count; i++)
            word->reads.items[i].source += word->reads.items[i].source > index;
        update_newest_sources(word, 0);
        word->absorbed.count = 0;
    }
    for (int scope = 0; scope < SCOPES; scope++)
        word->has_release |= !view_is_empty(&write->released[scope]);
    place_store(&machine->space, word->place, writes[word_newest(word)].value);
    wake_all(machine, &word->waiters);
    if (writes[word_newest(word)].value != old_value)
        spin_note_write(machine, word->place);
}
