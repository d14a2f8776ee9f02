/* A built protocol as a file, before any of it runs: its symbols and its debug data. */
#ifndef PROGRAM_OBJECT_H
#define PROGRAM_OBJECT_H

#include "base/error.h"
#include "base/map.h"
#include "base/source.h"
#include "program/files.h"

#include <elfutils/libdw.h>

typedef enum SymbolKind {
    SYMBOL_OTHER,
    SYMBOL_IMPORT,
    SYMBOL_FUNCTION,
    SYMBOL_CONSTANT,
    SYMBOL_VARIABLE,
} SymbolKind;

typedef struct Symbol {
    const char *name;
    SymbolKind kind;
    uint64_t address, size;
} Symbol;

/* A function, a typedef at file scope, or a variable that is not on the stack. */
typedef struct Definition {
    const char *name;
    int tag;
    uint64_t address; /* of a variable; 0 if it has no fixed one */
    SourceLine where;
    Dwarf_Die entry;
} Definition;

/* Addresses are relative to where the file is loaded. */
typedef struct Object {
    const char *source;
    Text bytes;
    Elf *elf;
    Dwarf *debug;
    Dwarf_Die unit;
    uint64_t begin, end; /* of the loaded sections */
    Key code_key;
    VECTOR(Symbol) symbols; /* indexed as in the file */
    VECTOR(Definition) definitions;
    struct ObjectPaths *paths;
} Object;

/* Takes over `bytes`. Close the object even if this fails. */
bool object_open(Object *object, const char *source, Text *bytes, Error *error);
void object_close(Object *object);

/* These three return null if there is none. */
const Symbol *object_symbol(const Object *object, const char *name);
Definition *object_definition(const Object *object, const char *prefix, const char *name);
Definition *object_variable(const Object *object, const Symbol *symbol);

SourceLine object_line(const Object *object, uint64_t address);
SourceLine object_declared_at(const Object *object, Dwarf_Die *entry);
SourceLine object_first_use(const Object *object, const Symbol *symbol);
/* Locates the error at `where`, or at the whole source file if that is unknown. False. */
bool object_blame(const Object *object, SourceLine where, Error *error);
/* The same, at the declaration of the descriptor `ct_declared_<kind>_<name>`. */
bool object_blame_declaration(const Object *object, const char *kind, const char *name,
                              Error *error);

/* The entry's type without typedefs and qualifiers. False for void. */
bool debug_type_of(Dwarf_Die *entry, Dwarf_Die *type);

#endif
