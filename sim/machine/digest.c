#include "sim/machine/digest.h"

#include "base/memory.h"

enum { KEY_WORDS = 2, RECENT_VIEWS = 256, DEEPEST_SETS = 4 };

/* The epochs of one slot. A run of them that no view cuts through is a class. */
typedef struct Slot {
    VECTOR(uint32_t) ticks; /* sorted and distinct */
    size_t first_class;     /* in `classes` */
} Slot;

/* One for each slot and each count of its epochs. */
typedef struct Class {
    bool is_cut; /* a view knows just so many */
    uint32_t number;
    Key key;
} Class;

typedef struct EpochGap {
    size_t position;
    Epoch epoch;
} EpochGap;

/* Views that differ only in their own tick share the work on their clock. */
typedef struct SharedClock {
    View view;
    size_t cuts_end;
    Key key;
} SharedClock;

typedef struct ViewGap {
    size_t position;
    Epoch own;
    uint32_t clock;
} ViewGap;

typedef enum BracketKind { BEGIN_SET, END_MEMBER, END_SET } BracketKind;

typedef struct Bracket {
    size_t position;
    BracketKind kind;
} Bracket;

typedef struct DigestNotes {
    VECTOR(Slot) slots;
    VECTOR(uint32_t) live_slots; /* those with an epoch, in order */
    VECTOR(EpochGap) epochs;
    VECTOR(ViewGap) views;
    VECTOR(SharedClock) clocks;
    uint32_t recent_clocks[RECENT_VIEWS]; /* by address; an entry may be out of date */
    VECTOR(Bracket) brackets;
    VECTOR(Class) classes;
    VECTOR(uint32_t) cuts; /* indices into `classes`, clock by clock */
} Notes;

Digest *digest_create(void) {
    Digest *digest = allocate(1, sizeof *digest);
    digest->notes = allocate(1, sizeof(Notes));
    return digest;
}

void digest_free(Digest *digest) {
    if (!digest)
        return;
    Notes *notes = digest->notes;
    for (size_t i = 0; i < notes->slots.capacity; i++)
        VECTOR_FREE(&notes->slots.items[i].ticks);
    VECTOR_FREE(&notes->slots);
    VECTOR_FREE(&notes->live_slots);
    VECTOR_FREE(&notes->epochs);
    VECTOR_FREE(&notes->views);
    VECTOR_FREE(&notes->clocks);
    VECTOR_FREE(&notes->brackets);
    VECTOR_FREE(&notes->classes);
    VECTOR_FREE(&notes->cuts);
    VECTOR_FREE(&digest->tape);
    free(notes);
    free(digest);
}

void digest_begin(Digest *digest, uint32_t slots) {
    Notes *notes = digest->notes;
    while (notes->slots.capacity <= slots) {
        size_t old = notes->slots.capacity;
        notes->slots.items = vector_grow(notes->slots.items, &notes->slots.capacity, sizeof(Slot));
        memset(&notes->slots.items[old], 0, (notes->slots.capacity - old) * sizeof(Slot));
    }
    notes->slots.count = (size_t)slots + 1;
    for (size_t i = 0; i < notes->slots.count; i++)
        notes->slots.items[i].ticks.count = 0;
    digest->tape.count = notes->epochs.count = notes->views.count = notes->clocks.count = 0;
    notes->brackets.count = notes->live_slots.count = notes->classes.count = 0;
}

void digest_bytes(Digest *digest, const void *bytes, size_t size) {
    int64_t words[KEY_WORDS] = {0};
    DIGEST_NUMBERS(digest, (int64_t)size);
    if (size > sizeof words) {
        digest_key(digest, key_of_bytes(bytes, size));
    } else if (size) {
        memcpy(words, bytes, size);
        digest_numbers(digest, words, KEY_WORDS);
    }
}

static inline size_t epochs_up_to(const Slot *slot, uint32_t tick) {
    size_t low = 0;
    for (size_t high = slot->ticks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (slot->ticks.items[middle] <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void digest_epoch(Digest *digest, Epoch epoch) {
    DIGEST_NUMBERS(digest, (int64_t)epoch.slot << 32);
    if (!epoch.tick)
        return;
    VECTOR_PUSH(&digest->notes->epochs, (EpochGap){digest->tape.count - 1, epoch});
    Slot *slot = &digest->notes->slots.items[epoch.slot];
    size_t position = epochs_up_to(slot, epoch.tick);
    if (position && slot->ticks.items[position - 1] == epoch.tick)
        return;
    VECTOR_PUSH(&slot->ticks, epoch.tick);
    for (size_t i = slot->ticks.count - 1; i > position; i--)
        slot->ticks.items[i] = slot->ticks.items[i - 1];
    slot->ticks.items[position] = epoch.tick;
}

void digest_filled_view(Digest *digest, const View *view) {
    Notes *notes = digest->notes;
    uint32_t *recent =
        &notes->recent_clocks[((uintptr_t)view->clock / sizeof(Key) + view->own.slot) %
                              RECENT_VIEWS];
    if (*recent >= notes->clocks.count || notes->clocks.items[*recent].view.clock != view->clock ||
        notes->clocks.items[*recent].view.own.slot != view->own.slot) {
        *recent = (uint32_t)notes->clocks.count;
        VECTOR_PUSH(&notes->clocks, (SharedClock){.view = {view->clock, {view->own.slot, 0}}});
    }
    VECTOR_PUSH(&notes->views, (ViewGap){digest->tape.count, view->own, *recent});
    digest_key(digest, (Key){0});
}

static void add_bracket(Digest *digest, BracketKind kind) {
    VECTOR_PUSH(&digest->notes->brackets, (Bracket){digest->tape.count, kind});
}

void digest_begin_set(Digest *digest) {
    add_bracket(digest, BEGIN_SET);
}

void digest_end_member(Digest *digest) {
    if (digest->tape.count > VECTOR_LAST(&digest->notes->brackets)->position)
        add_bracket(digest, END_MEMBER);
}

/* The words make room for the sum, so that folding can work in place. */
void digest_end_set(Digest *digest) {
    Notes *notes = digest->notes;
    if (VECTOR_LAST(&notes->brackets)->kind == BEGIN_SET)
        notes->brackets.count--;
    else
        add_bracket(digest, END_SET);
    digest_key(digest, (Key){0});
}

static inline uint32_t place_of(const Notes *notes, Epoch epoch) {
    const Slot *slot = &notes->slots.items[epoch.slot];
    return (uint32_t)(slot->first_class + epochs_up_to(slot, epoch.tick));
}

static Class *class_at(const Notes *notes, Epoch epoch) {
    return &notes->classes.items[place_of(notes, epoch)];
}

static bool is_live(const Notes *notes, uint32_t slot) {
    return notes->slots.items[slot].ticks.count > 0;
}

static void list_live_slots(Notes *notes) {
    for (uint32_t number = 1; number < notes->slots.count; number++) {
        if (!is_live(notes, number))
            continue;
        VECTOR_PUSH(&notes->live_slots, number);
        notes->slots.items[number].first_class = notes->classes.count;
        for (size_t i = 0; i <= notes->slots.items[number].ticks.count; i++)
            VECTOR_PUSH(&notes->classes, (Class){0});
    }
}

static void mark_cuts(Notes *notes) {
    size_t most_cuts = notes->clocks.count * notes->live_slots.count;
    while (notes->cuts.capacity < most_cuts)
        notes->cuts.items = vector_grow(notes->cuts.items, &notes->cuts.capacity, sizeof(uint32_t));
    uint32_t *next_cut = notes->cuts.items;
    for (size_t i = 0; i < notes->clocks.count; i++) {
        const View view = notes->clocks.items[i].view;
        for (size_t k = 0, count = view.clock ? notes->live_slots.count : 0; k < count; k++) {
            Epoch known = {notes->live_slots.items[k],
                           view_tick(&view, notes->live_slots.items[k])};
            if (known.tick)
                *next_cut++ = place_of(notes, known);
        }
        notes->clocks.items[i].cuts_end = (size_t)(next_cut - notes->cuts.items);
    }
    for (const uint32_t *cut = notes->cuts.items; cut < next_cut; cut++)
        notes->classes.items[*cut].is_cut = true;
    for (size_t i = 0; i < notes->views.count; i++)
        if (is_live(notes, notes->views.items[i].own.slot))
            class_at(notes, notes->views.items[i].own)->is_cut = true;
}

/* Class 0 is before every epoch, and its key adds nothing. */
static void number_classes(Notes *notes) {
    for (size_t k = 0; k < notes->live_slots.count; k++) {
        const Slot *slot = &notes->slots.items[notes->live_slots.items[k]];
        Class *classes = &notes->classes.items[slot->first_class];
        uint32_t next = 1;
        for (size_t i = 1; i <= slot->ticks.count; i++) {
            classes[i].number = next;
            classes[i].key = key_of_word((uint64_t)notes->live_slots.items[k] << 32 | next);
            next += classes[i].is_cut;
        }
    }
}

/* A view's key is a sum over its slots, so it does not matter which of them is its own. */
static void fill_gaps(Digest *digest) {
    Notes *notes = digest->notes;
    for (size_t i = 0, cut = 0; i < notes->clocks.count; i++) {
        Key key = {0};
        for (; cut < notes->clocks.items[i].cuts_end; cut++)
            key = key_add(key, notes->classes.items[notes->cuts.items[cut]].key);
        notes->clocks.items[i].key = key;
    }
    for (size_t i = 0; i < notes->views.count; i++) {
        const ViewGap *gap = &notes->views.items[i];
        Key key = notes->clocks.items[gap->clock].key;
        if (is_live(notes, gap->own.slot))
            key = key_add(key, class_at(notes, gap->own)->key);
        memcpy(&digest->tape.items[gap->position], &key, sizeof key);
    }
    for (size_t i = 0; i < notes->epochs.count; i++)
        digest->tape.items[notes->epochs.items[i].position] |=
            class_at(notes, notes->epochs.items[i].epoch)->number;
}

/* Replaces each set on the tape with the sum of its members' hashes. Returns the new length. */
static size_t fold_sets(Digest *digest) {
    struct {
        size_t start;
        Key sum;
    } open[DEEPEST_SETS] = {0};
    uint64_t *words = digest->tape.items;
    size_t depth = 0;
    size_t read = 0;
    size_t kept = 0;
    for (size_t i = 0; i < digest->notes->brackets.count; i++) {
        Bracket bracket = digest->notes->brackets.items[i];
        size_t fresh = bracket.position - read;
        if (bracket.kind == END_MEMBER && kept == open[depth].start) {
            open[depth].sum =
                key_add(open[depth].sum, key_of_bytes(&words[read], fresh * sizeof *words));
        } else {
            memmove(&words[kept], &words[read], fresh * sizeof *words);
            kept += fresh;
        }
        read = bracket.position;
        if (bracket.kind == BEGIN_SET) {
            open[++depth].start = kept;
            open[depth].sum = (Key){0};
        } else if (bracket.kind == END_SET) {
            memcpy(&words[read], &open[depth--].sum, sizeof(Key));
        } else if (kept > open[depth].start) {
            open[depth].sum =
                key_add(open[depth].sum, key_of_bytes(&words[open[depth].start],
                                                      (kept - open[depth].start) * sizeof *words));
            kept = open[depth].start;
        }
    }
    memmove(&words[kept], &words[read], (digest->tape.count - read) * sizeof *words);
    return kept + digest->tape.count - read;
}

Key digest_end(Digest *digest) {
    list_live_slots(digest->notes);
    mark_cuts(digest->notes);
    number_classes(digest->notes);
    fill_gaps(digest);
    return key_of_bytes(digest->tape.items, fold_sets(digest) * sizeof(uint64_t));
}
