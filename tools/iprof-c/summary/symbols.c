/* Indexes the DWARF units, functions and symbols of one file by address, and answers look-ups from that. */
#include "summary/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct symbols {
    Dwfl *session;
    Dwfl_Module *module; /* or NULL */
    GHashTable *found;   /* a GArray by address */
    GStringChunk *texts;
    /* Indexes of struct extent, made at the first need. libdw would search from the start for each address.
     */
    GArray *units, *symbol_table;
    GHashTable *functions; /* an index for each unit */
};

struct extent {
    uint64_t start, end;
    Dwarf_Die die;
    const char *symbol;
    bool is_global;
};

/* Opens regular files only: if the program has put a pipe or a device there, opening it could block. */
static int open_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static bool has_build_id(int fd, const unsigned char *id, int bytes)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *own;
    bool same = elf && dwelf_elf_gnu_build_id(elf, &own) == bytes && memcmp(own, id, bytes) == 0;
    elf_end(elf);
    return same;
}

/* Looks for a separate debug file where GDB does. libdw's own search would go on to ask the servers in
 * DEBUGINFOD_URLS. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)data, (void)name, (void)base, (void)checksum;
    const unsigned char *id;
    GElf_Addr id_address;
    int id_bytes = dwfl_module_build_id(module, &id, &id_address);
    /* The second request is for the file that dwz shares between several, which libdw then finds itself. */
    Dwarf_Addr dwarf_bias;
    dwfl_module_info(module, NULL, NULL, NULL, &dwarf_bias, NULL, NULL, NULL);
    if (dwarf_bias != (Dwarf_Addr)-1 || !path)
        return -1;

    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    if (id_bytes > 0) {
        GString *by_id = g_string_new(DEBUG_ROOT "/.build-id/");
        for (int i = 0; i < id_bytes; i++)
            g_string_append_printf(by_id, i ? "%02x" : "%02x/", id[i]);
        g_ptr_array_add(candidates, g_string_free(g_string_append(by_id, ".debug"), false));
    }
    if (link) {
        g_autofree char *dir = g_path_get_dirname(path);
        g_ptr_array_add(candidates, g_build_filename(dir, link, NULL));
        g_ptr_array_add(candidates, g_build_filename(dir, ".debug", link, NULL));
        g_ptr_array_add(candidates, g_build_filename(DEBUG_ROOT, dir, link, NULL));
    }
    for (guint i = 0; i < candidates->len; i++) {
        int fd = strcmp(candidates->pdata[i], path) != 0 ? open_file(candidates->pdata[i]) : -1;
        if (fd >= 0 && (id_bytes <= 0 || has_build_id(fd, id, id_bytes))) {
            *found = strdup(candidates->pdata[i]);
            return fd;
        }
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

struct symbols *symbols_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    struct symbols *symbols = g_new0(struct symbols, 1);
    symbols->found =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    symbols->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    symbols->texts = g_string_chunk_new(4096);
    symbols->session = dwfl_begin(&callbacks);
    int fd = symbols->session && path ? open_file(path) : -1;
    if (fd < 0)
        return symbols;
    symbols->module = dwfl_report_elf(symbols->session, path, path, fd, 0, true);
    if (!symbols->module)
        close(fd);
    dwfl_report_end(symbols->session, NULL, NULL);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    dwfl_end(symbols->session);
    g_hash_table_unref(symbols->found);
    g_string_chunk_free(symbols->texts);
    g_clear_pointer(&symbols->units, g_array_unref);
    g_clear_pointer(&symbols->symbol_table, g_array_unref);
    g_hash_table_unref(symbols->functions);
    g_free(symbols);
}

/* By start. Of a function's aliases the global one sorts last, which is the one that find_extent() takes. */
static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->is_global - b->is_global;
}

static GArray *new_index(void)
{
    return g_array_new(false, false, sizeof(struct extent));
}

static void add_extents(GArray *index, Dwarf_Die *die)
{
    struct extent extent = {.die = *die};
    Dwarf_Addr base;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &extent.start, &extent.end)) > 0;)
        if (extent.start && extent.start < extent.end) /* else the linker dropped that code */
            g_array_append_val(index, extent);
}

static struct extent *find_extent(const GArray *index, uint64_t address)
{
    guint low = 0;
    for (guint high = index->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(index, struct extent, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct extent *last = low ? &g_array_index(index, struct extent, low - 1) : NULL;
    return last && address < last->end ? last : NULL;
}

/* libdw's own index comes from .debug_aranges, which clang, and so hipcc, does not write. */
static Dwarf_Die *find_unit(struct symbols *symbols, Dwarf *dwarf, Dwarf_Addr address)
{
    if (!symbols->units) {
        symbols->units = new_index();
        Dwarf_Die unit;
        for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
            add_extents(symbols->units, &unit);
        g_array_sort(symbols->units, compare_extents);
    }
    struct extent *found = find_extent(symbols->units, address);
    return found ? &found->die : NULL;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

static const char *full_path(struct symbols *symbols, Dwarf_Die *unit, const char *file)
{
    if (!file)
        return NULL;
    const char *dir = text_attribute(unit, DW_AT_comp_dir);
    if (!g_path_is_absolute(file) && !(dir && g_path_is_absolute(dir)))
        return file;
    g_autofree char *path = g_canonicalize_filename(file, g_path_is_absolute(file) ? "/" : dir);
    return g_string_chunk_insert_const(symbols->texts, path);
}

/* Deeper than any compiler nests; a damaged file might go on for ever. */
#define MAX_SCOPE_DEPTH 512

/* dwarf_getscopes() would miss functions that are declared inside another, as lambdas and OpenMP's regions
 * are. */
static void index_functions(GArray *index, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    if (depth == MAX_SCOPE_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            add_extents(index, &die);
        if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
            index_functions(index, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* Appends the function of a unit that holds an address, after those inlined there, innermost first. */
static void find_functions(struct symbols *symbols, Dwarf_Die *unit, Dwarf_Addr address, GArray *functions)
{
    GArray *index = g_hash_table_lookup(symbols->functions, unit->cu);
    if (!index) {
        g_hash_table_insert(symbols->functions, unit->cu, index = new_index());
        index_functions(index, unit, 0);
        g_array_sort(index, compare_extents);
    }
    const struct extent *found = find_extent(index, address);
    if (!found)
        return;
    Dwarf_Die die = found->die;
    for (int depth = 0; depth < MAX_SCOPE_DEPTH; depth++) {
        if (!depth || dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            g_array_prepend_val(functions, die);
        int missing = dwarf_child(&die, &die);
        while (!missing && dwarf_haspc(&die, address) <= 0)
            missing = dwarf_siblingof(&die, &die);
        if (missing)
            return;
    }
}

/* Appends the inlined functions, and returns the position in the one that holds them. */
static struct position read_dwarf(struct symbols *symbols, Dwarf_Die *unit, Dwarf_Addr address,
                                  GArray *positions)
{
    struct position position = {0};
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0)
        position = (struct position){NULL, full_path(symbols, unit, dwarf_linesrc(line, NULL, NULL)), number};

    /* With -gsplit-dwarf, the functions are in another file. */
    Dwarf_Die split;
    uint8_t type = 0;
    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    Dwarf_Die *root = type == DW_UT_skeleton && dwarf_tag(&split) == DW_TAG_compile_unit ? &split : unit;
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(Dwarf_Die));
    find_functions(symbols, root, address, functions);

    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);
    for (guint i = 0; i < functions->len; i++) {
        Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
        const char *symbol = text_attribute(function, DW_AT_linkage_name);
        position.function = symbol ? symbol : text_attribute(function, DW_AT_name);
        if (dwarf_tag(function) != DW_TAG_inlined_subroutine)
            break;
        g_array_append_val(positions, position);
        position = (struct position){0};
        Dwarf_Word file, call_line;
        if (files && number_attribute(function, DW_AT_call_file, &file))
            position.file = full_path(symbols, unit, dwarf_filesrc(files, file, NULL, NULL));
        if (number_attribute(function, DW_AT_call_line, &call_line))
            position.line = (uint32_t)call_line;
    }
    return position;
}

static GArray *index_symbols(Dwfl_Module *module)
{
    GArray *index = new_index();
    for (int i = dwfl_module_getsymtab(module); i-- > 1;) {
        GElf_Sym symbol;
        struct extent extent = {0};
        extent.symbol = dwfl_module_getsym_info(module, i, &symbol, &extent.start, NULL, NULL, NULL);
        if (!extent.symbol || !symbol.st_size || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        extent.end = extent.start + symbol.st_size;
        extent.is_global = GELF_ST_BIND(symbol.st_info) == STB_GLOBAL;
        g_array_append_val(index, extent);
    }
    g_array_sort(index, compare_extents);
    return index;
}

static const char *find_symbol(struct symbols *symbols, uint64_t address)
{
    if (!symbols->symbol_table)
        symbols->symbol_table = index_symbols(symbols->module);
    const struct extent *found = find_extent(symbols->symbol_table, address);
    if (!found)
        return NULL;
    const char *name = found->symbol;
    /* Without its version, and for C++ without what marks the compiler's copies: ".isra.0", ".cold". */
    size_t length = strcspn(name, g_str_has_prefix(name, "_Z") ? "@." : "@");
    return g_string_chunk_insert_len(symbols->texts, name, (gssize)length);
}

static struct position resolve(struct symbols *symbols, uint64_t address, GArray *positions)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(symbols->module, &bias);
    Dwarf_Die *unit = dwarf ? find_unit(symbols, dwarf, address - bias) : NULL;
    struct position position =
        unit ? read_dwarf(symbols, unit, address - bias, positions) : (struct position){0};

    /* Debug information may name a C++ function without its scope, where its symbol has it. */
    if (position.function && g_str_has_prefix(position.function, "_Z"))
        return position;
    const char *symbol = find_symbol(symbols, address);
    if (symbol && (!position.function || g_str_has_prefix(symbol, "_Z")))
        position.function = symbol;
    return position;
}

const GArray *symbols_find(struct symbols *symbols, uint64_t address)
{
    GArray *positions = g_hash_table_lookup(symbols->found, &address);
    if (positions)
        return positions;
    positions = g_array_new(false, false, sizeof(struct position));
    struct position outermost = symbols->module ? resolve(symbols, address, positions) : (struct position){0};
    g_array_append_val(positions, outermost);
    g_hash_table_insert(symbols->found, g_memdup2(&address, sizeof address), positions);
    return positions;
}
