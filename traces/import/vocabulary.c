#include "traces/import/vocabulary.h"

#include "base/memory.h"

#include <ctype.h>

enum { LONGEST_NAME = 255 };

/* Keeps only letters and digits, in lower case, up to the first of `stops`. */
static void squeeze(const char *name, const char *stops, char squeezed[LONGEST_NAME + 1]) {
    size_t length = 0;
    for (; *name && !strchr(stops, *name) && length < LONGEST_NAME; name++)
        if (isalnum((unsigned char)*name))
            squeezed[length++] = (char)tolower((unsigned char)*name);
    squeezed[length] = '\0';
}

static bool starts_with(const char *string, const char *prefix) {
    return !strncmp(string, prefix, strlen(prefix));
}

CommunicationKind communication_kind_of(const char *name) {
    /* The first word in the name counts. One that begins with another is listed before it. */
    static const struct {
        const char *word;
        CommunicationKind kind;
    } words[] = {
        {"allreducebarrier", COMMUNICATION_BARRIER},
        {"allreduce", COMMUNICATION_ALL_REDUCE},
        {"crossdevicereduce", COMMUNICATION_ALL_REDUCE},
        {"allgather", COMMUNICATION_ALL_GATHER},
        {"alltoall", COMMUNICATION_ALL_TO_ALL},
        {"all2all", COMMUNICATION_ALL_TO_ALL},
        {"reducescatter", COMMUNICATION_REDUCE_SCATTER},
        {"reduce", COMMUNICATION_REDUCE},
        {"broadcast", COMMUNICATION_BROADCAST},
        {"bcast", COMMUNICATION_BROADCAST},
        {"barrier", COMMUNICATION_BARRIER},
        {"gather", COMMUNICATION_GATHER},
        {"scatter", COMMUNICATION_SCATTER},
        {"scan", COMMUNICATION_SCAN},
        {"sendrecv", COMMUNICATION_EXCHANGE},
        {"sendirecv", COMMUNICATION_EXCHANGE},
        {"send", COMMUNICATION_SEND},
        {"recv", COMMUNICATION_RECEIVE},
        {"receive", COMMUNICATION_RECEIVE},
    };
    const char *scope = strstr(name, "(anonymous namespace)::");
    if (scope && scope == strchr(name, '('))
        name = strchr(scope, ')');
    char squeezed[LONGEST_NAME + 1];
    squeeze(name, "(", squeezed);
    for (const char *rest = squeezed; *rest; rest++)
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (*rest == *words[i].word && starts_with(rest, words[i].word))
                return words[i].kind;
    return COMMUNICATION_OTHER;
}

/* The first twelve are in the order of ncclDataType_t. Spellings are squeezed. */
static const struct {
    ElementType type;
    const char *spellings;
} types[] = {
    {{"i8", 1}, "int8 int8t char signedchar qint8"},
    {{"u8", 1}, "uint8 uint8t byte unsignedchar quint8"},
    {{"i32", 4}, "int32 int32t int qint32"},
    {{"u32", 4}, "uint32 uint32t uint unsigned unsignedint"},
    {{"i64", 8}, "int64 int64t long longint longlong longlongint"},
    {{"u64", 8}, "uint64 uint64t unsignedlong longunsignedint unsignedlonglong"},
    {{"f16", 2}, "float16 fp16 half"},
    {{"f32", 4}, "float32 fp32 float"},
    {{"f64", 8}, "float64 fp64 double"},
    {{"bf16", 2}, "bfloat16 nvbfloat16 hipbfloat16"},
    {{"f8e4m3", 1}, "float8e4m3 float8e4m3fn float8e4m3fnuz fp8e4m3 nvfp8e4m3"},
    {{"f8e5m2", 1}, "float8e5m2 float8e5m2fnuz fp8e5m2 nvfp8e5m2"},
    {{"f8e8m0", 1}, "float8e8m0fnu"},
    {{"f4x2", 1}, "float4e2m1fnx2"},
    {{"i16", 2}, "int16 int16t short shortint"},
    {{"u16", 2}, "uint16 uint16t unsignedshort shortunsignedint"},
    {{"bool", 1}, "boolean cbool"},
    {{"c32", 4}, "complex32 complexhalf complexc10half chalf"},
    {{"c64", 8}, "complex64 complexfloat cfloat"},
    {{"c128", 16}, "complex128 complexdouble cdouble"},
};

enum { NCCL_TYPE_COUNT = 12 };

static bool list_has_word(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

ElementType element_type_named(const char *spelling) {
    static const char *const prefixes[] = {"tensor", "torch", "c10", "at", "std", "nccl", "mpi"};
    char squeezed[LONGEST_NAME + 1];
    squeeze(spelling, "", squeezed);
    const char *bare = squeezed;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(bare, prefixes[i]))
            bare += strlen(prefixes[i]);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcmp(types[i].type.name, bare) || list_has_word(types[i].spellings, bare))
            return types[i].type;
    return (ElementType){0};
}

ElementType element_type_of_nccl(int64_t number) {
    return number >= 0 && number < NCCL_TYPE_COUNT ? types[number].type : (ElementType){0};
}

const char *reduction_of_nccl(int64_t number) {
    static const char *const names[] = {"sum", "product", "max", "min", "average"};
    return number >= 0 && number < (int64_t)COUNT_OF(names) ? names[number] : NULL;
}
