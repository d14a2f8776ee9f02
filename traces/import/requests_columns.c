#include "traces/import/requests_columns.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 64, LONGEST_LIST = 1 << 16 };

#define SECOND INT64_C(1000000000)

/*
 * Names are compared in lower case, without separators, units and fillers. Each list has a blank
 * around every name, and the best first.
 */
static const char arrival_names[] =
    " arrivaltime arrivaltimestamp arrivalts arrivedat arrival arrivals arrived arrivetime"
    " requestarrivaltime requestarrivedat requestarrival requesttimestamp ";
static const char time_names[] =
    " timestamp timestamps receivedat received submittime submittedat enqueuetime datetime ts"
    " createdat created starttime startedat start sendtime sentat time times requesttime"
    " eventtime timeoffset offset t zeitstempel zeit uhrzeit horodatage heure hora 时间戳 时间 ";
static const char date_names[] = " date day datum fecha 日期 ";
static const char input_names[] =
    " inputtokens prompttokens contexttokens requesttokens prefilltokens inputlength inputlen"
    " promptlength promptlen contextlength contextlen inputtoken prompttoken inputtoks tokensin"
    " intokens inputsequencelength isl promptsize inputsize ";
static const char length_names[] = " seqlen sequencelength tokens ";
static const char output_names[] =
    " outputtokens completiontokens generatedtokens responsetokens decodetokens outputlength"
    " outputlen completionlength responselength outputtoken completiontoken outputtoks tokensout"
    " outtokens outputsequencelength osl tokensize outputsize ";
static const char companion_names[] =
    " id index row no unnamed0 request requestid reqid model modelname user userid client clientid"
    " tenant session sessionid chatid prompt endpoint priority hashids logtype totaltokens ";
static const char fillers[] = " utc gmt local iso iso8601 unix epoch relative rel num n count of ";

static const struct {
    const char *names;
    int64_t ns;
} units[] = {
    {" ns nsec nanos nanosecond nanoseconds ", 1},
    {" us µs μs usec micros microsecond microseconds ", 1000},
    {" ms msec millis millisecond milliseconds ", 1000000},
    {" s sec secs second seconds ", SECOND},
    {" min mins minute minutes ", 60 * SECOND},
    {" h hr hours ", 3600 * SECOND},
    {" days ", 86400 * SECOND},
};

enum { TIMESTAMP, ARRIVED_AT, CHAT_ID, HASH_IDS, INPUT_LENGTH, LOG_TYPE, PREFILL_TOKENS, HINTS };

static const char *const hint_names[HINTS] = {"timestamp",   "arrivedat", "chatid",       "hashids",
                                              "inputlength", "logtype",   "prefilltokens"};

/* Bailian's records are Mooncake's with more keys, but count seconds. */
static const Dialect dialects[] = {
    {"Bailian", SECOND, 1U << TIMESTAMP | 1U << CHAT_ID | 1U << INPUT_LENGTH, true},
    {"Mooncake", SECOND / 1000, 1U << TIMESTAMP | 1U << HASH_IDS, true},
    {"Mooncake", SECOND / 1000, 1U << TIMESTAMP | 1U << INPUT_LENGTH, false},
    {"BurstGPT", SECOND, 1U << TIMESTAMP | 1U << LOG_TYPE, true},
    {"Vidur", SECOND, 1U << ARRIVED_AT | 1U << PREFILL_TOKENS, true},
};

/* Grows with the place in the list; 0 if it is not there. */
static int place_in(const char *list, const char *word, size_t length) {
    for (const char *next = list; length && (next = memmem(next, strlen(next), word, length));
         next++)
        if (next[-1] == ' ' && next[length] == ' ')
            return (int)(next - list);
    return 0;
}

static bool is_of_word(char character) {
    return isalnum((unsigned char)character) || (unsigned char)character >= 0x80;
}

/* Copies the next word in lower case. A capital after a small letter starts one too. */
static size_t take_word(const char **name, char *word) {
    const char *next = *name;
    size_t length = 0;
    while (*next && !is_of_word(*next))
        next++;
    for (; is_of_word(*next); next++) {
        if (length && isupper((unsigned char)*next) && islower((unsigned char)next[-1]))
            break;
        word[length++] = (char)tolower((unsigned char)*next);
    }
    *name = next;
    return length;
}

static int64_t unit_named(const char *word, size_t length) {
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (place_in(units[i].names, word, length))
            return units[i].ns;
    return 0;
}

/* "Arrival time (in ms)" gives "arrivaltime", and "unix_ms" gives "time". */
static void reduce(const char *name, char *stem, int64_t *unit_ns) {
    size_t length = 0;
    bool implies_time = false;
    for (size_t added; (added = take_word(&name, stem + length));) {
        const char *word = stem + length;
        int64_t unit = unit_named(word, added);
        if (unit && length >= 2 && memcmp(word - 2, "in", 2) == 0)
            length -= 2;
        *unit_ns = unit ? unit : *unit_ns;
        implies_time |= place_in(" unix epoch utc seconds ", word, added) != 0;
        length += unit || place_in(fillers, word, added) ? 0 : added;
    }
    stem[length] = '\0';
    if (length == 0 && implies_time)
        memcpy(stem, "time", sizeof "time");
}

static Heading heading_of(const char *name) {
    static const struct {
        Field field;
        bool is_telling;
        const char *names;
    } lists[] = {
        {FIELD_TIME, true, arrival_names},     {FIELD_TIME, false, time_names},
        {FIELD_DATE, false, date_names},       {FIELD_INPUT, true, input_names},
        {FIELD_INPUT, false, length_names},    {FIELD_OUTPUT, true, output_names},
        {FIELD_COUNT, false, companion_names},
    };
    Heading heading = {.field = FIELD_COUNT, .is_foreign = true};
    char stem[LONGEST_NAME + 1];
    if (strlen(name) > LONGEST_NAME)
        return heading;
    reduce(name, stem, &heading.unit_ns);
    for (unsigned hint = 0; hint < HINTS; hint++)
        heading.hints |= strcmp(stem, hint_names[hint]) == 0 ? 1U << hint : 0;
    for (size_t i = 0; i < COUNT_OF(lists) && heading.is_foreign; i++) {
        int place = place_in(lists[i].names, stem, strlen(stem));
        if (!place)
            continue;
        heading.field = lists[i].field;
        heading.is_telling = lists[i].is_telling;
        heading.rank = (int)i * LONGEST_LIST + place;
        heading.is_foreign = false;
    }
    heading.is_foreign &= *stem || heading.unit_ns;
    return heading;
}

void header_add(Header *header, const char *name) {
    Heading heading = heading_of(name);
    size_t index = header->width++;
    header->has_foreign |= heading.is_foreign;
    header->has_telling |= heading.is_telling;
    header->hints |= heading.hints;
    if (heading.field == FIELD_COUNT)
        return;
    __auto_type field = &header->fields[heading.field];
    if (field->is_present && field->heading.rank <= heading.rank)
        return;
    field->is_present = true;
    field->index = index;
    field->heading = heading;
}

void header_complete(Header *header) {
    if (header->fields[FIELD_TIME].is_present)
        return;
    header->fields[FIELD_TIME] = header->fields[FIELD_DATE];
    header->fields[FIELD_DATE].is_present = false;
}

bool header_is_of_requests(const Header *header) {
    return header->fields[FIELD_TIME].is_present && (header->has_telling || !header->has_foreign);
}

const Dialect *header_dialect(const Header *header) {
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if ((header->hints & dialects[i].hints) == dialects[i].hints)
            return &dialects[i];
    return NULL;
}
