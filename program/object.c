#include "program/object.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/paths.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

/* Strings that are made on demand, even through a const Object. */
typedef struct ObjectPaths {
    Pool pool;
    Map index_by_name;
    Strings absolute;
} ObjectPaths;

static const char *absolute_path(const Object *object, const char *name) {
    if (!name)
        return NULL;
    ObjectPaths *paths = object->paths;
    bool added = false;
    uint64_t *index = map_insert(&paths->index_by_name, key_of_bytes(name, strlen(name)), &added);
    if (added) {
        Dwarf_Die unit = object->unit;
        Dwarf_Attribute attribute;
        const char *folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
        if (name[0] != '/' && folder)
            name = pool_format(&paths->pool, "%s/%s", folder, name);
        const char *resolved = real_path(&paths->pool, name);
        *index = paths->absolute.count;
        VECTOR_PUSH(&paths->absolute, resolved ? resolved : name);
    }
    return paths->absolute.items[*index];
}

static bool section_is_writable(Elf *elf, size_t index) {
    GElf_Shdr header;
    size_t names = 0;
    if (!gelf_getshdr(elf_getscn(elf, index), &header) || elf_getshdrstrndx(elf, &names) != 0)
        return true;
    const char *name = elf_strptr(elf, names, header.sh_name);
    return (header.sh_flags & SHF_WRITE) && !(name && strcmp(name, ".data.rel.ro") == 0) &&
           header.sh_type != SHT_DYNAMIC;
}

static SymbolKind symbol_kind(Elf *elf, const GElf_Sym *symbol) {
    int type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF)
        return symbol->st_name ? SYMBOL_IMPORT : SYMBOL_OTHER;
    if (type == STT_FUNC)
        return SYMBOL_FUNCTION;
    if ((type != STT_OBJECT && type != STT_TLS) || symbol->st_size == 0)
        return SYMBOL_OTHER;
    return section_is_writable(elf, symbol->st_shndx) ? SYMBOL_VARIABLE : SYMBOL_CONSTANT;
}

static void read_symbols(Object *object, Elf_Scn *section, size_t names) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(object->elf, names, symbol.st_name);
        if (!name)
            name = "";
        /* A version follows the @, and .L starts a label of the compiler's own. */
        name = pool_format(&object->paths->pool, "%.*s", (int)strcspn(name, "@"), name);
        SymbolKind kind = strncmp(name, ".L", 2) ? symbol_kind(object->elf, &symbol) : SYMBOL_OTHER;
        VECTOR_PUSH(&object->symbols, (Symbol){name, kind, symbol.st_value, symbol.st_size});
    }
}

static void read_sections(Object *object) {
    enum { PAGE_BYTES = 4096 };
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    while ((section = elf_nextscn(object->elf, section)) && gelf_getshdr(section, &header)) {
        if (header.sh_type == SHT_SYMTAB)
            read_symbols(object, section, header.sh_link);
        uint64_t end = header.sh_addr + header.sh_size;
        if (!(header.sh_flags & SHF_ALLOC) || (header.sh_flags & SHF_TLS))
            continue;
        if (!object->end || header.sh_addr < object->begin)
            object->begin = header.sh_addr / PAGE_BYTES * PAGE_BYTES;
        if (end > object->end)
            object->end = end;
        Elf_Data *code = header.sh_flags & SHF_EXECINSTR ? elf_getdata(section, NULL) : NULL;
        if (code && code->d_buf)
            object->code_key = key_add(object->code_key, key_of_bytes(code->d_buf, code->d_size));
    }
}

/* False for a variable on the stack. */
static bool static_address(Dwarf_Die *variable, uint64_t *address) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps = NULL;
    size_t count = 0;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &steps, &count) != 0 || count == 0)
        return false;
    if (steps[0].atom == DW_OP_addr)
        *address = steps[0].number;
    else if (steps[0].atom == DW_OP_addrx &&
             dwarf_getlocation_attr(&location, steps, &indexed) == 0)
        return dwarf_formaddr(&indexed, address) == 0;
    return steps[0].atom == DW_OP_addr || steps[count - 1].atom == DW_OP_form_tls_address ||
           steps[count - 1].atom == DW_OP_GNU_push_tls_address;
}

/* Not dwarf_decl_file, which takes file 0 for none although DWARF 5 numbers files from 0. */
SourceLine object_declared_at(const Object *object, Dwarf_Die *entry) {
    Dwarf_Die unit = object->unit;
    SourceLine where = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    Dwarf_Files *files = NULL;
    if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &index) == 0 &&
        dwarf_getsrcfiles(&unit, &files, NULL) == 0 && dwarf_decl_line(entry, &where.line) == 0)
        where.file = absolute_path(object, dwarf_filesrc(files, index, NULL, NULL));
    return where;
}

static void read_definitions(Object *object, Dwarf_Die *scope) {
    Dwarf_Die entry;
    for (int end = dwarf_child(scope, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        Definition found = {
            .name = dwarf_diename(&entry), .tag = dwarf_tag(&entry), .entry = entry};
        bool wanted =
            (found.tag == DW_TAG_subprogram && !dwarf_hasattr(&entry, DW_AT_declaration)) ||
            (found.tag == DW_TAG_typedef && scope == &object->unit) ||
            (found.tag == DW_TAG_variable && static_address(&entry, &found.address));
        if (wanted && found.name) {
            found.where = object_declared_at(object, &entry);
            VECTOR_PUSH(&object->definitions, found);
        }
        if (found.tag == DW_TAG_subprogram || found.tag == DW_TAG_lexical_block)
            read_definitions(object, &entry);
    }
}

/* The protocol is linked first, before any of the compiler's library. */
static bool find_unit(Object *object) {
    Dwarf_CU *unit = NULL;
    return dwarf_get_units(object->debug, NULL, &unit, NULL, NULL, &object->unit, NULL) == 0;
}

bool object_open(Object *object, const char *source, Text *bytes, Error *error) {
    *object =
        (Object){.source = source, .bytes = *bytes, .paths = allocate(1, sizeof(ObjectPaths))};
    *bytes = (Text){0};
    (void)elf_version(EV_CURRENT);
    object->elf = elf_memory(object->bytes.bytes, object->bytes.length);
    if (object->elf)
        read_sections(object);
    if (!object->symbols.count)
        return error_unavailable(error, "the compiler's output has no symbol table");
    if (!object_symbol(object, "ct_declared_main")) {
        error_set(error, "the protocol has no CT_MAIN");
        error_remedy(error, "include <crosstalk/protocol.h> and add CT_MAIN() { ... }, which each "
                            "rank's host thread runs");
        return error_locate(error, source, 0, 0);
    }
    object->debug = dwarf_begin_elf(object->elf, DWARF_C_READ, NULL);
    if (!object->debug || !find_unit(object))
        return error_unavailable(error, "cannot read the compiler's debug data: %s",
                                 dwarf_errmsg(-1));
    read_definitions(object, &object->unit);
    return true;
}

void object_close(Object *object) {
    (void)dwarf_end(object->debug);
    (void)elf_end(object->elf);
    text_free(&object->bytes);
    VECTOR_FREE(&object->symbols);
    VECTOR_FREE(&object->definitions);
    if (object->paths) {
        pool_free(&object->paths->pool);
        map_free(&object->paths->index_by_name);
        VECTOR_FREE(&object->paths->absolute);
        free(object->paths);
    }
    *object = (Object){0};
}

const Symbol *object_symbol(const Object *object, const char *name) {
    for (size_t i = 0; i < object->symbols.count; i++)
        if (strcmp(object->symbols.items[i].name, name) == 0)
            return &object->symbols.items[i];
    return NULL;
}

Definition *object_definition(const Object *object, const char *prefix, const char *name) {
    size_t length = strlen(prefix);
    for (size_t i = 0; i < object->definitions.count; i++) {
        Definition *definition = &object->definitions.items[i];
        if (strncmp(definition->name, prefix, length) == 0 &&
            strcmp(definition->name + length, name) == 0)
            return definition;
    }
    return NULL;
}

Definition *object_variable(const Object *object, const Symbol *symbol) {
    for (size_t i = 0; i < object->definitions.count; i++) {
        Definition *definition = &object->definitions.items[i];
        if (definition->address && definition->address == symbol->address)
            return definition;
    }
    return object_definition(object, "", symbol->name);
}

static const Symbol *function_at(const Object *object, uint64_t address) {
    for (size_t i = 0; i < object->symbols.count; i++) {
        const Symbol *symbol = &object->symbols.items[i];
        if (symbol->kind == SYMBOL_FUNCTION && address - symbol->address < symbol->size)
            return symbol;
    }
    return NULL;
}

SourceLine object_line(const Object *object, uint64_t address) {
    const Symbol *function = function_at(object, address);
    if (!function)
        return (SourceLine){0};
    Dwarf_Die unit = object->unit;
    /* Clang gives line 0 to some of the code that it adds, so the code before that decides. */
    for (; address >= function->address; address--) {
        Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
        int line = 0;
        if (!row || dwarf_lineno(row, &line) != 0)
            break;
        if (line > 0)
            return (SourceLine){absolute_path(object, dwarf_linesrc(row, NULL, NULL)),
                                function->name, line};
    }
    return (SourceLine){0};
}

SourceLine object_first_use(const Object *object, const Symbol *symbol) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    while ((section = elf_nextscn(object->elf, section)) && gelf_getshdr(section, &header)) {
        if (header.sh_type != SHT_RELA || (header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela use;
        for (int i = 0; gelf_getrela(data, i, &use); i++)
            if (GELF_R_SYM(use.r_info) == (size_t)(symbol - object->symbols.items))
                return object_line(object, use.r_offset);
    }
    return (SourceLine){0};
}

bool object_blame(const Object *object, SourceLine where, Error *error) {
    return where.file ? error_locate(error, where.file, where.line, 0)
                      : error_locate(error, object->source, 0, 0);
}

bool object_blame_declaration(const Object *object, const char *kind, const char *name,
                              Error *error) {
    const char *prefix =
        pool_format(&object->paths->pool, "ct_declared_%s%s", kind, *name ? "_" : "");
    const Definition *definition = object_definition(object, prefix, name);
    return object_blame(object, definition ? definition->where : (SourceLine){0}, error);
}

bool debug_type_of(Dwarf_Die *entry, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}
