/* Follows the code that sampled processes map, and reads the ELF files that it comes from. */
#include "sample/code_map.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/proc.h"

#define VDSO "[vdso]"
#define GENERATED "[generated code]"

struct code_files {
    GHashTable *by_key; /* the time of the last change, and the path */
};

static void free_file(void *data)
{
    struct code_file *file = data;
    if (file->unwind_table)
        dwarf_cfi_end(file->unwind_table);
    elf_end(file->elf);
    g_array_unref(file->segments);
    g_clear_pointer(&file->python_symbols, g_hash_table_unref);
    g_clear_pointer(&file->unwind_rules, g_hash_table_unref);
    g_free(file->path);
    g_free(file);
}

struct code_files *code_files_new(void)
{
    elf_version(EV_CURRENT);
    struct code_files *files = g_new(struct code_files, 1);
    files->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
    return files;
}

void code_files_free(struct code_files *files)
{
    g_hash_table_unref(files->by_key);
    g_free(files);
}

static uint64_t modified_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * NS_PER_S + (uint64_t)status->st_mtim.tv_nsec;
}

static struct code_file *find_file(struct code_files *files, const char *path)
{
    bool is_file = path[0] == '/' && path[1] != '/' && !g_str_has_prefix(path, "/memfd:");
    path = is_file || strcmp(path, VDSO) == 0 ? path : GENERATED;
    struct stat status;
    uint64_t changed_ns = is_file && stat(path, &status) == 0 ? modified_ns(&status) : 0;
    g_autofree char *key = g_strdup_printf("%" PRIu64 " %s", changed_ns, path);
    struct code_file *file = g_hash_table_lookup(files->by_key, key);
    if (file)
        return file;
    file = g_new(struct code_file, 1);
    *file = (struct code_file){g_strdup(path), changed_ns, g_hash_table_size(files->by_key) + 1,
                               .segments = g_array_new(false, false, sizeof(GElf_Phdr))};
    g_hash_table_insert(files->by_key, g_steal_pointer(&key), file);
    return file;
}

static GHashTable *read_python_symbols(Elf *elf)
{
    g_autoptr(GHashTable) symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool is_table = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM;
        Elf_Data *table = is_table ? elf_getdata(section, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 1; table && gelf_getsym(table, i, &symbol); i++) {
            const char *name =
                symbol.st_shndx != SHN_UNDEF ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
            if (name && (g_str_has_prefix(name, "Py") || g_str_has_prefix(name, "_Py")))
                g_hash_table_insert(symbols, g_strdup(name), g_memdup2(&symbol, sizeof symbol));
        }
    }
    return g_hash_table_contains(symbols, "Py_GetVersion") ? g_steal_pointer(&symbols) : NULL;
}

static void read_elf(struct code_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            g_array_append_val(file->segments, segment);
    file->unwind_table = dwarf_getcfi_elf(file->elf);
    file->python_symbols = read_python_symbols(file->elf);
}

void code_file_load(struct code_file *file)
{
    if (file->is_loaded)
        return;
    file->is_loaded = true;
    /* Every process has the same vDSO. */
    Elf64_Ehdr *vdso = strcmp(file->path, VDSO) == 0 ? (void *)getauxval(AT_SYSINFO_EHDR) : NULL;
    if (vdso &&
        (file->elf = elf_memory((char *)vdso, vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize)))
        read_elf(file);

    /* Read, not mapped: a file that is cut short meanwhile would end the launcher with SIGBUS. */
    bool is_regular = file->modified_ns && g_file_test(file->path, G_FILE_TEST_IS_REGULAR);
    int descriptor = is_regular ? open(file->path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && modified_ns(&status) == file->modified_ns &&
        (file->elf = elf_begin(descriptor, ELF_C_READ, NULL))) {
        read_elf(file);
        elf_cntl(file->elf, ELF_C_FDDONE);
    }
    close(descriptor);
}

GArray *code_map_new(void)
{
    return g_array_new(false, false, sizeof(struct code_mapping));
}

/* The place of the first mapping that ends above the address. */
static guint search(const GArray *map, uint64_t address)
{
    guint low = 0;
    for (guint high = map->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(map, struct code_mapping, middle).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void code_map_add(GArray *map, struct code_files *files, uint64_t start, uint64_t end, uint64_t file_offset,
                  const char *path)
{
    guint place = search(map, start);
    for (guint i = place; i < map->len && g_array_index(map, struct code_mapping, i).start < end;) {
        struct code_mapping old = g_array_index(map, struct code_mapping, i);
        struct code_mapping below = {old.start, start, old.file_offset, old.file};
        struct code_mapping above = {end, old.end, old.file_offset + (end - old.start), old.file};
        g_array_remove_index(map, i);
        if (old.end > end)
            g_array_insert_val(map, i, above);
        if (old.start < start) {
            g_array_insert_val(map, i, below);
            place = ++i;
        }
    }
    struct code_mapping added = {start, end, file_offset, find_file(files, path)};
    g_array_insert_val(map, place, added);
}

void code_map_read(GArray *map, struct code_files *files, pid_t pid)
{
    g_autofree char *text = proc_read(pid, "maps");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        uint64_t start, end, file_offset;
        char access[5];
        int path = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &start, &end, access,
                   &file_offset, &path) == 4 &&
            path && access[2] == 'x')
            code_map_add(map, files, start, end, file_offset, line + path);
    }
}

uint64_t code_mapping_bias(const struct code_mapping *mapping)
{
    uint64_t bias = mapping->start - mapping->file_offset;
    for (guint i = 0; i < mapping->file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(mapping->file->segments, GElf_Phdr, i);
        if (mapping->file_offset < segment->p_offset + segment->p_filesz)
            return bias + segment->p_offset - segment->p_vaddr;
    }
    return bias;
}

struct code_file *code_map_find(const GArray *map, uint64_t address, uint64_t *file_address)
{
    guint place = search(map, address);
    const struct code_mapping *mapping =
        place < map->len ? &g_array_index(map, struct code_mapping, place) : NULL;
    if (!mapping || mapping->start > address)
        return NULL;
    code_file_load(mapping->file);
    /* Addresses in generated code have no names, and would only multiply the stacks. */
    *file_address = mapping->file->elf ? address - code_mapping_bias(mapping) : 0;
    return mapping->file;
}
