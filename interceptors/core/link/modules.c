/* Searches the linker's list of loaded objects, and reads their symbol tables. */
#include "core/link/modules.h"

#include <string.h>

#include "core/guest/map.h"
#include "iprof/api.h"

#define HEAD_BYTES 1024

/* These run for the interposed dlsym, which a sanitizer's runtime calls before its own versions of the string
 * functions work. */
static const char *after_prefix(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

static const char *file_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

struct visitor {
    bool (*visit)(const struct module *module, void *data);
    void *data;
};

static int visit_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct module module = {.path = info->dlpi_name, .bias = info->dlpi_addr, .start = UINTPTR_MAX};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = module.bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            module.dynamic = (const ElfW(Dyn) *)start;
        if (segment->p_type != PT_LOAD)
            continue;
        if (start < module.start)
            module.start = start;
        if (start + segment->p_memsz > module.end)
            module.end = start + segment->p_memsz;
    }
    const struct visitor *visitor = data;
    return !visitor->visit(&module, visitor->data);
}

static void iterate_modules(int (*visit)(struct dl_phdr_info *info, size_t size, void *data), void *data)
{
    /* The C library's own, since a sanitizer stands in for it, and calls us before its version works. */
    static __typeof__(&dl_iterate_phdr) _Atomic iterate;
    if (unlikely(!iterate))
        iterate = module_libc_function("dl_iterate_phdr");
    iterate(visit, data);
}

void module_each(bool (*visit)(const struct module *module, void *data), void *data)
{
    iterate_modules(visit_module, &(struct visitor){visit, data});
}

_Atomic uint64_t module_requests;
_Atomic unsigned module_closes_under_way;

/* Under the list lock. The linker's counts can only be compared for equality: with a second namespace, as
 * dlmopen makes, dlpi_subs runs backwards. */
static int count_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
    static _Atomic uint64_t adds, subs, count;
    (void)size;
    if (info->dlpi_adds != adds || info->dlpi_subs != subs) {
        count++;
        adds = info->dlpi_adds;
        subs = info->dlpi_subs;
    }
    *(uint64_t *)changes = count;
    return 1;
}

uint64_t module_changes(void)
{
    uint64_t changes = 0;
    iterate_modules(count_changes, &changes);
    return changes;
}

/* A file that was built again differs in its first bytes, which hold its sizes and its build id. */
uint64_t module_identity(const struct module *module)
{
    uint64_t hash = hash_bytes(module->start, module->path, strlen(module->path));
    return hash_bytes(hash, (const void *)module->start, HEAD_BYTES - module->start % HEAD_BYTES);
}

struct search {
    bool (*wanted)(const struct module *module, const void *key);
    const void *key;
    unsigned skip;
    struct module *found;
    bool is_found;
};

static bool search_on(const struct module *module, void *data)
{
    struct search *search = data;
    search->is_found = search->wanted(module, search->key) && !search->skip--;
    if (search->is_found)
        *search->found = *module;
    return !search->is_found;
}

static bool find(struct search search)
{
    module_each(search_on, &search);
    return search.is_found;
}

bool module_at(const void *address, struct module *module)
{
    return find((struct search){module_holds, address, 0, module});
}

static bool has_prefix(const struct module *module, const void *prefix)
{
    return after_prefix(file_name(module->path), prefix);
}

bool module_named(const char *prefix, struct module *module)
{
    return find((struct search){has_prefix, prefix, 0, module});
}

bool module_exports_api(const struct module *module, unsigned api)
{
    return iprof_library_match(module->path, iprof_apis[api].exports);
}

bool module_exports_family(const struct module *module, unsigned api, const char *symbol)
{
    const char *library = iprof_library_match(module->path, iprof_apis[api].runtime);
    const char *family = library ? after_prefix(library, "lib") : NULL;
    return family && after_prefix(symbol, family);
}

static bool is_api_library(const struct module *module, const void *api)
{
    return module_exports_api(module, *(const unsigned *)api);
}

bool module_of_api(unsigned api, unsigned nth, struct module *module)
{
    return find((struct search){is_api_library, &api, nth, module});
}

unsigned module_runtime(const struct module *module)
{
    const char *name = file_name(module->path);
    const char *wrapped = after_prefix(name, "libiprof-");
    for (unsigned api = 1; api < IPROF_MAX_APIS && iprof_apis[api].name; api++) {
        const char *suffix = wrapped ? after_prefix(wrapped, iprof_apis[api].name) : NULL;
        if ((suffix && *suffix == '.') || iprof_library_is_runtime(name, &iprof_apis[api]))
            return api;
    }
    return IPROF_CALLER_PROGRAM;
}

static const void *dynamic_table(const struct module *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        /* The linker relocates these in place, except where the segment is read-only. */
        if (entry->d_tag == tag)
            return (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < module->bias ? module->bias : 0));
    }
    return NULL;
}

const char *module_first_version(const struct module *module)
{
    const ElfW(Verdef) *own_name = dynamic_table(module, DT_VERDEF);
    const char *names = dynamic_table(module, DT_STRTAB);
    if (!own_name || !own_name->vd_next || !names)
        return "";
    const ElfW(Verdef) *first = (const void *)((const char *)own_name + own_name->vd_next);
    return names + ((const ElfW(Verdaux) *)((const char *)first + first->vd_aux))->vda_name;
}

struct symbol_table {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Versym) * versions; /* may be NULL */
    /* The GNU hash table, if there is one. Symbols before `first_hashed` are not in it. */
    const uint32_t *buckets, *chains;
    uint32_t bucket_count, first_hashed;
};

static struct symbol_table symbol_table_of(const struct module *module)
{
    struct symbol_table table = {dynamic_table(module, DT_SYMTAB), dynamic_table(module, DT_STRTAB),
                                 dynamic_table(module, DT_VERSYM)};
    const uint32_t *hash = table.symbols && table.names ? dynamic_table(module, DT_GNU_HASH) : NULL;
    if (hash && hash[0]) {
        table.bucket_count = hash[0];
        table.first_hashed = hash[1];
        table.buckets = hash + 4 + hash[2] * (sizeof(ElfW(Addr)) / sizeof *hash);
        table.chains = table.buckets + table.bucket_count;
    }
    return table;
}

/* The last symbol of a bucket has the lowest bit of its hash set. */
static uint32_t end_of_chain(const struct symbol_table *table, uint32_t first)
{
    while (!(table->chains[first - table->first_hashed] & 1))
        first++;
    return first + 1;
}

/* Only the hash tables tell how long the symbol table is. */
static uint32_t symbol_count(const struct module *module, const struct symbol_table *table)
{
    const uint32_t *old_hash = table->symbols && table->names ? dynamic_table(module, DT_HASH) : NULL;
    if (old_hash)
        return old_hash[1];
    uint32_t last = 0;
    for (uint32_t i = 0; i < table->bucket_count; i++)
        if (table->buckets[i] > last)
            last = table->buckets[i];
    return last ? end_of_chain(table, last) : 0;
}

/* Whether the symbol is defined, and in its current version. */
static bool is_current(const struct symbol_table *table, uint32_t index)
{
    return table->symbols[index].st_shndx != SHN_UNDEF &&
           !(table->versions && table->versions[index] & 0x8000);
}

static void *function_address(const struct module *module, const ElfW(Sym) * symbol)
{
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? (void *)(module->bias + symbol->st_value)
                                                                : NULL;
}

void module_each_function(const struct module *module,
                          bool (*visit)(const char *name, void *address, void *data), void *data)
{
    struct symbol_table table = symbol_table_of(module);
    for (uint32_t i = 0, count = symbol_count(module, &table); i < count; i++) {
        void *address = is_current(&table, i) ? function_address(module, &table.symbols[i]) : NULL;
        if (address && !visit(table.names + table.symbols[i].st_name, address, data))
            return;
    }
}

const ElfW(Sym) * module_symbol(const struct module *module, const char *name)
{
    struct symbol_table table = symbol_table_of(module);
    uint32_t first = 0, end;
    if (table.buckets) {
        uint32_t hash = 5381;
        for (const char *letter = name; *letter; letter++)
            hash = hash * 33 + (unsigned char)*letter;
        first = table.buckets[hash % table.bucket_count];
        end = first ? end_of_chain(&table, first) : 0;
    } else {
        end = symbol_count(module, &table);
    }
    for (uint32_t i = first; table.symbols && i < end; i++) {
        const char *rest = after_prefix(table.names + table.symbols[i].st_name, name);
        if (rest && !*rest && is_current(&table, i))
            return &table.symbols[i];
    }
    return NULL;
}

void *module_function(const struct module *module, const char *name)
{
    return function_address(module, module_symbol(module, name));
}

struct next_search {
    const void *caller; /* NULL once the caller's module has gone by */
    const char *name;
    void *address;
};

static bool search_after_caller(const struct module *module, void *data)
{
    struct next_search *search = data;
    if (!search->caller && module->path[0] == '/')
        search->address = module_function(module, search->name);
    else if (module_holds(module, search->caller))
        search->caller = NULL;
    return !search->address;
}

void *module_next_function(const void *caller, const char *name)
{
    struct next_search search = {caller, name};
    module_each(search_after_caller, &search);
    return search.address;
}

void *module_libc_function(const char *name)
{
    /* The C library is loaded at start-up, so this part of the list needs no lock. Before glibc 2.34 the dl
     * functions are in libdl. */
    void *address = NULL;
    for (const struct link_map *map = _r_debug.r_map; map && !address; map = map->l_next) {
        const char *file = file_name(map->l_name);
        if (after_prefix(file, "libc.so.") || after_prefix(file, "libdl.so."))
            address = module_function(&(struct module){.bias = map->l_addr, .dynamic = map->l_ld}, name);
    }
    return address;
}
