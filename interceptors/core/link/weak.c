/* Finds weak references that the linker bound to our wrappers of absent functions, and makes them null. */
#include "core/link/weak.h"

#include <sys/mman.h>
#include <unistd.h>

#include "core/link/modules.h"

struct search {
    const struct function *function;
    bool is_defined;
};

static bool look_for_definition(const struct module *module, void *data)
{
    struct search *search = data;
    search->is_defined =
        !module_holds(module, search->function->wrapper) && module_symbol(module, search->function->symbol);
    return !search->is_defined;
}

static bool is_absent(const struct function *function)
{
    struct search search = {function};
    module_each(look_for_definition, &search);
    return !search.is_defined;
}

/* The protection of the page that holds `slot`, as the dynamic linker left it. */
static int protection_of(const struct dl_phdr_info *info, uintptr_t slot, uintptr_t page_bytes)
{
    int protection = 0;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && slot >= (start & -page_bytes) && slot < (end & -page_bytes))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && slot >= start && slot < end && segment->p_flags & PF_W)
            protection = PROT_READ | PROT_WRITE;
    }
    return protection;
}

static void clear(const struct dl_phdr_info *info, void **slot)
{
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)slot & -page_bytes);
    int protection = protection_of(info, (uintptr_t)slot, page_bytes);
    if (!protection || (protection == PROT_READ && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0))
        return;
    *slot = NULL;
    if (protection == PROT_READ)
        mprotect(page, page_bytes, PROT_READ);
}

struct relocations {
    const ElfW(Rela) * first, *end;
    const ElfW(Sym) * symbols;
    const char *names;
};

/* Those that name a symbol, except the PLT's. */
static struct relocations relocations_of(const struct dl_phdr_info *info)
{
    uintptr_t values[DT_RELASZ + 1] = {0}, relative = 0;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const ElfW(Dyn) *entry = (const void *)(info->dlpi_addr + segment->p_vaddr);
        for (; segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            /* The linker relocates addresses in place, except where the segment is read-only. */
            uintptr_t value = entry->d_un.d_val;
            if (entry->d_tag == DT_RELACOUNT)
                relative = value;
            else if (entry->d_tag == DT_RELASZ)
                values[DT_RELASZ] = value;
            else if (entry->d_tag == DT_RELA || entry->d_tag == DT_SYMTAB || entry->d_tag == DT_STRTAB)
                values[entry->d_tag] = value + (value < info->dlpi_addr ? info->dlpi_addr : 0);
        }
    }
    if (!values[DT_RELA] || !values[DT_SYMTAB] || !values[DT_STRTAB])
        return (struct relocations){0};
    return (struct relocations){(const ElfW(Rela) *)values[DT_RELA] + relative,
                                (const ElfW(Rela) *)(values[DT_RELA] + values[DT_RELASZ]),
                                (const ElfW(Sym) *)values[DT_SYMTAB], (const char *)values[DT_STRTAB]};
}

static void hide(const struct dl_phdr_info *info, const struct api *only)
{
    struct relocations all = relocations_of(info);
    for (const ElfW(Rela) *relocation = all.first; relocation < all.end; relocation++) {
        const ElfW(Sym) *symbol = &all.symbols[ELF64_R_SYM(relocation->r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        void **slot = (void **)(info->dlpi_addr + relocation->r_offset);
        for (unsigned number = 1; number < IPROF_MAX_APIS; number++) {
            const struct api *api = loaded_apis[number];
            const struct function *function =
                api && (!only || api == only) ? api_find_function(api, all.names + symbol->st_name) : NULL;
            if (function && function->wrapper && *slot == function->wrapper && is_absent(function))
                clear(info, slot);
        }
    }
}

/* With no API, for all of them in the first module, which is the program. */
static int visit(struct dl_phdr_info *info, size_t size, void *api)
{
    (void)size;
    hide(info, api);
    return !api;
}

void weak_hide_absent(const struct api *api)
{
    dl_iterate_phdr(visit, (void *)api);
}

__attribute__((constructor)) static void hide_in_program(void)
{
    struct guest guest = guest_enter();
    weak_hide_absent(NULL);
    guest_leave(guest);
}
