#include "sim/inspect/phrases.h"

#include "report/wording.h"

const char *phrase_kind(const Survey *survey, uint32_t part) {
    CommunicationKind kind = part_at(survey, part)->kind;
    /* NCCL has no barrier: one in its log stands for a call such as a communicator's creation. */
    if (kind == COMMUNICATION_BARRIER && survey->workload->format == FORMAT_NCCL_LOG)
        return pool_copy(survey->pool, activity_of_part(survey, part)->name);
    return name_of(&communication_kind_names, kind);
}

static const char *group_phrase(const Survey *survey, uint32_t part, const char *preposition) {
    int32_t group = part_at(survey, part)->group;
    if (group < 0)
        return "";
    return pool_format(survey->pool, " %s group %s", preposition,
                       survey->workload->groups.items[group].name);
}

const char *phrase_position(const Survey *survey, uint32_t part) {
    return pool_format(survey->pool, "#%lld%s", (long long)meeting_of_part(survey, part)->number,
                       group_phrase(survey, part, "of"));
}

const char *phrase_call(const Survey *survey, uint32_t part) {
    const Communication *call = part_at(survey, part);
    const char *kind = phrase_kind(survey, part);
    if (call->kind < COMMUNICATION_EXCHANGE)
        return pool_format(survey->pool, "%s %s", kind, phrase_position(survey, part));
    const char *direction = call->kind == COMMUNICATION_SEND ? "to" : "from";
    const char *peer = call->peer >= 0
                           ? pool_format(survey->pool, " %s rank %d", direction, call->peer)
                       : call->is_any_source ? " from any rank"
                                             : "";
    const char *tag = call->tag > 0 ? pool_format(survey->pool, " with tag %d", call->tag) : "";
    return pool_format(survey->pool, "the %s%s%s%s", kind, peer, tag,
                       group_phrase(survey, part, "in"));
}

/* Where the types or the arguments begin. A bracket that opens a word is part of the name. */
static size_t plain_length(const char *name) {
    size_t length = 0;
    while (name[length] &&
           (!length || !strchr("<(", name[length]) || strchr(" :", name[length - 1])))
        length++;
    return length;
}

const char *phrase_kernel(Pool *pool, const char *name) {
    enum { LONGEST_NAME = 100 };
    name += strncmp(name, "void ", strlen("void ")) ? 0 : strlen("void ");
    size_t length = plain_length(name);
    length = length > LONGEST_NAME ? LONGEST_NAME : length;
    while (length && ((unsigned char)name[length] & 0xc0) == 0x80) /* within a character */
        length--;
    return pool_format(pool, "%.*s", (int)length, name);
}

const char *phrase_bytes(Pool *pool, int64_t bytes) {
    return count_text(pool, (uint64_t)bytes, "byte", "bytes");
}

const char *phrase_arguments(const Survey *survey, uint32_t part) {
    const Communication *call = part_at(survey, part);
    bool only_gets = call->kind == COMMUNICATION_RECEIVE || call->input_bytes <= 0;
    int64_t bytes = only_gets && call->output_bytes >= 0 ? call->output_bytes : call->input_bytes;
    Text text = {0};
    if (bytes >= 0 && call->kind != COMMUNICATION_BARRIER)
        text_append(&text, "%s", phrase_bytes(survey->pool, bytes));
    if (call->type)
        text_append(&text, "%s%s", text.length ? " of " : "", call->type);
    if (call->reduction)
        text_append(&text, "%s%s", text.length ? ", " : "", call->reduction);
    if (communication_has_root(call->kind) && call->peer >= 0)
        text_append(&text, "%sroot %d", text.length ? ", " : "", call->peer);
    const char *arguments = pool_take(survey->pool, &text);
    return *arguments ? pool_format(survey->pool, " (%s)", arguments) : "";
}

Moment phrase_wait(const Survey *survey, uint32_t activity, const char *call) {
    Moment moment = inspection_moment(survey->inspection, activity, "waits in %s", call);
    moment.waits_in = call;
    return moment;
}

Moment phrase_moment(const Survey *survey, uint32_t part, const char *verb) {
    return inspection_moment(survey->inspection, part_at(survey, part)->activity, "%s %s%s", verb,
                             phrase_call(survey, part), phrase_arguments(survey, part));
}
