#include "core/link/modules.h"

#include <string.h>

#include "iprof/api.h"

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

struct search {
    bool (*wanted)(const struct module *module, struct search *search);
    uintptr_t key;
    unsigned skip;
    struct module *found;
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
    struct search *search = data;
    if (!search->wanted(&module, search) || search->skip--)
        return 0;
    *search->found = module;
    return 1;
}

static bool holds_address(const struct module *module, struct search *search)
{
    return search->key >= module->start && search->key < module->end;
}

bool module_at(const void *address, struct module *module)
{
    return dl_iterate_phdr(visit_module, &(struct search){holds_address, (uintptr_t)address, 0, module});
}

static bool has_prefix(const struct module *module, struct search *search)
{
    return after_prefix(file_name(module->path), (const char *)search->key);
}

bool module_named(const char *prefix, struct module *module)
{
    return dl_iterate_phdr(visit_module, &(struct search){has_prefix, (uintptr_t)prefix, 0, module});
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

static bool is_api_library(const struct module *module, struct search *search)
{
    return module_exports_api(module, search->key);
}

bool module_of_api(unsigned api, unsigned nth, struct module *module)
{
    return dl_iterate_phdr(visit_module, &(struct search){is_api_library, api, nth, module});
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

/* Only the hash tables tell how long the symbol table is. */
static uint32_t symbol_count(const struct module *module)
{
    const uint32_t *hash = dynamic_table(module, DT_HASH);
    if (hash)
        return hash[1];
    hash = dynamic_table(module, DT_GNU_HASH);
    if (!hash)
        return 0;
    uint32_t first_hashed = hash[1];
    const uint32_t *buckets = hash + 4 + hash[2] * (sizeof(ElfW(Addr)) / sizeof *hash);
    const uint32_t *chains = buckets + hash[0];
    uint32_t last = 0;
    for (uint32_t i = 0; i < hash[0]; i++)
        if (buckets[i] > last)
            last = buckets[i];
    if (last < first_hashed)
        return first_hashed;
    while (!(chains[last - first_hashed] & 1))
        last++;
    return last + 1;
}

void module_each_function(const struct module *module,
                          bool (*visit)(const char *name, void *address, void *data), void *data)
{
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    const ElfW(Versym) *versions = dynamic_table(module, DT_VERSYM);
    uint32_t count = symbols && names ? symbol_count(module) : 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_old_version = versions && versions[i] & 0x8000;
        if (!is_old_version && symbols[i].st_shndx != SHN_UNDEF &&
            ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            !visit(names + symbols[i].st_name, (void *)(module->bias + symbols[i].st_value), data))
            return;
    }
}

const ElfW(Sym) * module_symbol(const struct module *module, const char *name)
{
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    for (uint32_t i = symbols && names ? symbol_count(module) : 0; i-- > 0;) {
        const char *rest = after_prefix(names + symbols[i].st_name, name);
        if (rest && !*rest && symbols[i].st_shndx != SHN_UNDEF)
            return &symbols[i];
    }
    return NULL;
}

struct wanted_function {
    const char *name;
    void *address;
};

static bool match_function(const char *name, void *address, void *data)
{
    struct wanted_function *wanted = data;
    const char *rest = after_prefix(name, wanted->name);
    if (rest && !*rest)
        wanted->address = address;
    return !wanted->address;
}

struct next_search {
    struct search search; /* its key is the caller's address, until the caller's module has gone by */
    struct wanted_function function;
};

static bool defines_after_caller(const struct module *module, struct search *search)
{
    struct wanted_function *function = &((struct next_search *)search)->function;
    if (!search->key && module->path[0] == '/')
        module_each_function(module, match_function, function);
    else if (holds_address(module, search))
        search->key = 0;
    return function->address;
}

void *module_next_function(const void *caller, const char *name)
{
    struct module module;
    struct next_search next = {{defines_after_caller, (uintptr_t)caller, 0, &module}, {name, NULL}};
    dl_iterate_phdr(visit_module, &next.search);
    return next.function.address;
}

void *module_libc_function(const char *name)
{
    /* The linker's own list, since a sanitizer stands in for dl_iterate_phdr too. Before glibc 2.34 the dl
     * functions are in libdl. */
    struct wanted_function wanted = {name, NULL};
    for (const struct link_map *map = _r_debug.r_map; map && !wanted.address; map = map->l_next) {
        const char *file = file_name(map->l_name);
        if (after_prefix(file, "libc.so.") || after_prefix(file, "libdl.so."))
            module_each_function(&(struct module){.bias = map->l_addr, .dynamic = map->l_ld}, match_function,
                                 &wanted);
    }
    return wanted.address;
}
