/* Finds the function, the source line and the machine code at each sampled address of a code object. */
#include "amd/instructions.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "amd/disassembler.h"
#include "amd/index.h"
#include "os/files.h"
#include "summary/event_list.h"
#include "summary/symbols.h"

#define CODE_DIR "code"

struct function {
    uint64_t start, end;
    const char *name;
};

/* One code object's file. If it cannot be read, no address in it is resolved. */
struct image {
    int fd;
    Elf *elf;
    GArray *functions; /* struct function, by start */
    struct symbols *symbols;
};

struct resolution {
    struct index index;
    GArray *instructions; /* struct iprof_instruction */
    GArray *codes;        /* struct machine_code, of each */
    GStringChunk *texts;
    GHashTable *used_paths;
    const char *runtime;
};

static int compare_starts(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void read_functions(struct image *image)
{
    for (Elf_Scn *section = NULL; image->elf && (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            struct function function = {symbol.st_value, symbol.st_value + symbol.st_size,
                                        elf_strptr(image->elf, header.sh_link, symbol.st_name)};
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size && function.name)
                g_array_append_val(image->functions, function);
        }
    }
    g_array_sort(image->functions, compare_starts);
}

static struct image image_open(const char *path)
{
    elf_version(EV_CURRENT);
    struct image image = {path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1,
                          .functions = g_array_new(false, false, sizeof(struct function)),
                          .symbols = symbols_open(path)};
    image.elf = image.fd < 0 ? NULL : elf_begin(image.fd, ELF_C_READ_MMAP, NULL);
    read_functions(&image);
    return image;
}

static void image_close(struct image *image)
{
    symbols_close(image->symbols);
    g_array_unref(image->functions);
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
}

static void read_bytes(const struct image *image, struct machine_code *code)
{
    GElf_Phdr segment;
    for (int i = 0; image->elf && gelf_getphdr(image->elf, i, &segment); i++) {
        uint64_t offset = code->address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || offset >= segment.p_filesz)
            continue;
        ssize_t count = pread(image->fd, code->bytes, MIN(sizeof code->bytes, segment.p_filesz - offset),
                              (off_t)(segment.p_offset + offset));
        code->count = MAX(count, 0);
    }
}

static const char *keep(struct resolution *resolution, const char *text)
{
    return text ? g_string_chunk_insert_const(resolution->texts, text) : NULL;
}

/* The totals are those of one code object, by address. */
static void resolve_object(struct resolution *resolution, const char *part_dir,
                           const struct iprof_total *first, const struct iprof_total *end)
{
    const struct iprof_code_object *object =
        &index_find(&resolution->index, IPROF_EVENT_code_object, first->process, first->a)->code_object;
    const char *architecture =
        index_find(&resolution->index, IPROF_EVENT_device, first->process, object->device)->device.name;
    char *path = object->file && *object->file ? g_build_filename(part_dir, object->file, NULL) : NULL;
    struct image image = image_open(path);
    if (path)
        g_hash_table_add(resolution->used_paths, path);
    resolution->runtime = object->runtime;

    guint next = 0;
    for (const struct iprof_total *total = first; total < end; total++) {
        if (total > first && total->b == total[-1].b)
            continue;
        const struct function *functions = (const struct function *)image.functions->data;
        while (next < image.functions->len && functions[next].end <= total->b)
            next++;
        bool is_named = next < image.functions->len && functions[next].start <= total->b;
        const struct position *innermost =
            (const struct position *)symbols_find(image.symbols, total->b)->data;
        struct iprof_instruction instruction = {.process = total->process,
                                                .code_object = total->a,
                                                .device = object->device,
                                                .address = total->b,
                                                .symbol =
                                                    is_named ? keep(resolution, functions[next].name) : NULL,
                                                .offset = total->b - (is_named ? functions[next].start : 0),
                                                .file = keep(resolution, innermost->file),
                                                .line = innermost->line};
        struct machine_code code = {architecture, total->b};
        if (architecture)
            read_bytes(&image, &code);
        g_array_append_val(resolution->instructions, instruction);
        g_array_append_val(resolution->codes, code);
    }
    image_close(&image);
}

/* Removes the saved code objects that have no sample: a library can load hundreds of megabytes of them. */
static void remove_unused(const char *part_dir, GHashTable *used_paths)
{
    g_autofree char *dir = g_build_filename(part_dir, CODE_DIR, NULL);
    g_autoptr(GPtrArray) paths = files_list(dir, "");
    for (guint i = 0; i < paths->len; i++)
        if (!g_hash_table_contains(used_paths, paths->pdata[i]))
            unlink(paths->pdata[i]);
    rmdir(dir);
}

void instructions_add(GByteArray *events, const char *part_dir, bool is_final)
{
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(struct iprof_instruction));
    g_autoptr(GArray) codes = g_array_new(false, false, sizeof(struct machine_code));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) used_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct resolution resolution = {index_new(events, IPROF_TOTAL_PC), instructions, codes, texts,
                                    used_paths};
    const struct iprof_total *totals = (const struct iprof_total *)resolution.index.totals->data;
    guint count = resolution.index.totals->len;
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && totals[end].process == totals[first].process &&
               totals[end].a == totals[first].a)
            end++;
        resolve_object(&resolution, part_dir, totals + first, totals + end);
    }
    if (codes->len)
        disassemble((struct machine_code *)codes->data, codes->len, resolution.runtime);
    index_clear(&resolution.index);

    for (guint i = 0; i < instructions->len; i++) {
        struct iprof_instruction *instruction = &g_array_index(instructions, struct iprof_instruction, i);
        instruction->text = g_array_index(codes, struct machine_code, i).text;
        event_list_add(events, IPROF_EVENT_instruction, instruction);
    }
    if (is_final)
        remove_unused(part_dir, used_paths);
}
