/* Names a kernel from the ELF image that the loader left in GPU memory, without asking the runtime. */
#include "config.h"
#include "dispatch.h"
#include "memory.h"

#include <elf.h>
#include <string.h>

struct symbols {
    const Elf64_Sym *table;
    const char *names;
    uint32_t count;
};

static struct symbols dynamic_symbols(const char *image)
{
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Phdr *segments = (const void *)(image + header->e_phoff);
    struct symbols symbols = {0};
    for (unsigned i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *entry = (const void *)(image + segments[i].p_vaddr); entry->d_tag; entry++) {
            if (entry->d_tag == DT_SYMTAB)
                symbols.table = (const void *)(image + entry->d_un.d_ptr);
            else if (entry->d_tag == DT_STRTAB)
                symbols.names = image + entry->d_un.d_ptr;
            else if (entry->d_tag == DT_HASH)
                symbols.count = ((const uint32_t *)(image + entry->d_un.d_ptr))[1];
        }
    }
    return symbols.table ? symbols : (struct symbols){0};
}

static const Elf64_Sym *symbol_at(const struct symbols *symbols, uint64_t offset, unsigned type)
{
    for (uint32_t i = 0; i < symbols->count; i++)
        if (symbols->table[i].st_value == offset && ELF64_ST_TYPE(symbols->table[i].st_info) == type)
            return &symbols->table[i];
    return NULL;
}

/* Nothing is cached: addresses are reused after an unload. */
struct kernel kernel_find(uint64_t kernel_object)
{
    struct buffer buffer;
    if (!memory_find(kernel_object, &buffer))
        fatal("memory access fault: the packet's kernel object %#lx is not mapped.", kernel_object);
    struct kernel kernel = {.descriptor = (const void *)kernel_object};
    uint64_t base = kernel_object / PAGE_BYTES * PAGE_BYTES;
    while (base && base >= buffer.address && memcmp((const void *)base, ELFMAG, SELFMAG) != 0)
        base -= PAGE_BYTES;
    if (!base || base < buffer.address)
        return kernel;

    struct symbols symbols = dynamic_symbols((const char *)base);
    const Elf64_Sym *descriptor = symbol_at(&symbols, kernel_object - base, STT_OBJECT);
    if (!descriptor || !symbols.names)
        return kernel;
    const char *name = symbols.names + descriptor->st_name;
    kernel.name = strndup(name, strlen(name) - strlen(".kd"));
    kernel.load_base = base;
    kernel.entry = kernel_object + kernel.descriptor->entry_offset;
    const Elf64_Sym *function = symbol_at(&symbols, kernel.entry - base, STT_FUNC);
    kernel.code_bytes = function ? function->st_size : 0;
    return kernel;
}
