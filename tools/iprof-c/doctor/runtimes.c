/* Finds the installed GPU runtimes and reads their exported functions, for --doctor. */
#include "doctor/runtimes.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "iprof/backend.h"
#include "os/files.h"

static void add_library(GPtrArray *found, const char *path)
{
    char *real = strstr(strrchr(path, '/'), ".so") ? realpath(path, NULL) : NULL;
    if (real && !g_ptr_array_find_with_equal_func(found, real, g_str_equal, NULL))
        g_ptr_array_add(found, g_strdup(real));
    free(real);
}

static void search_dirs(GPtrArray *found, const char *dirs, const char *const *prefixes)
{
    g_auto(GStrv) list = g_strsplit(dirs ? dirs : "", ":", 0);
    for (char **entry = list; *entry; entry++) {
        g_autoptr(GPtrArray) paths = files_list(**entry ? *entry : ".", "lib");
        for (guint i = 0; i < paths->len; i++)
            if (iprof_library_match(paths->pdata[i], prefixes))
                add_library(found, paths->pdata[i]);
    }
}

static void search_linker_cache(GPtrArray *found, const char *const *prefixes)
{
    g_autofree char *listing = NULL;
    if (!g_spawn_sync(NULL, (char *[]){"/sbin/ldconfig", "-p", NULL}, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                      NULL, &listing, NULL, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", 0);
    for (char **line = lines; *line; line++) {
        const char *path = strstr(g_strchug(*line), " => /");
        if (path && iprof_library_match(path, prefixes))
            add_library(found, path + strlen(" => "));
    }
}

/* With a leading $VARIABLE replaced. NULL if that is not set. */
static char *expand(const char *dir)
{
    if (*dir != '$')
        return g_strdup(dir);
    const char *rest = strchrnul(dir, '/');
    g_autofree char *variable = g_strndup(dir + 1, rest - dir - 1);
    const char *value = g_getenv(variable);
    return value && *value ? g_strconcat(value, rest, NULL) : NULL;
}

GPtrArray *runtimes_find(unsigned api)
{
    const char *const *prefixes = iprof_apis[api].exports;
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    search_dirs(found, g_getenv("LD_LIBRARY_PATH"), prefixes);
    search_linker_cache(found, prefixes);
    for (const char *const *dir = iprof_backends[api].search; *dir; dir++) {
        g_autofree char *expanded = expand(*dir);
        search_dirs(found, expanded, prefixes);
    }
    return found;
}

static bool belongs_to_api(const char *name, unsigned api)
{
    bool belongs = false;
    for (const char *const *glob = iprof_backends[api].functions; *glob; glob++) {
        if (**glob == '!' && fnmatch(*glob + 1, name, 0) == 0)
            return false;
        belongs |= fnmatch(*glob, name, 0) == 0;
    }
    return belongs;
}

/* NULL unless the section is the table of dynamic symbols. */
static GHashTable *exports_in(Elf *elf, Elf_Scn *section, unsigned api)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
        return NULL;
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            belongs_to_api(name, api))
            g_hash_table_add(names, g_strdup(name));
    }
    return names;
}

GHashTable *runtimes_exports(const char *path, unsigned api)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    GHashTable *names = NULL;
    for (Elf_Scn *section = NULL; !names && (section = elf_nextscn(elf, section));)
        names = exports_in(elf, section, api);
    elf_end(elf);
    close(file);
    return names;
}
