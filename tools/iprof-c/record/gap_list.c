/* Maps the run's list of what went untraced, and words it for the report. */
#include "record/gap_list.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "iprof/api.h"
#include "iprof/events.h"

#define MAX_NAMED_PROGRAMS 5

struct iprof_gaps *gap_list_map(const char *shared_dir, bool create)
{
    g_autofree char *path = g_build_filename(shared_dir, IPROF_GAPS_FILE, NULL);
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (create ? O_CREAT | O_EXCL : 0), 0600);
    if (file < 0)
        return NULL;
    int cause = posix_fallocate(file, 0, sizeof(struct iprof_gaps));
    void *list = cause ? MAP_FAILED
                       : mmap(NULL, sizeof(struct iprof_gaps), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    cause = cause ? cause : errno;
    close(file);
    errno = cause;
    return list == MAP_FAILED ? NULL : list;
}

void gap_list_unmap(struct iprof_gaps *list)
{
    if (list)
        munmap(list, sizeof *list);
}

bool gap_list_is_runtime(const char *path, uint32_t apis)
{
    for (unsigned api = 1; api < IPROF_MAX_APIS; api++)
        if (apis & 1u << api && iprof_library_match(path, iprof_apis[api].exports))
            return true;
    return false;
}

static bool section_needs_runtime(Elf *elf, Elf_Scn *section, uint32_t apis)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *data =
        gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC ? elf_getdata(section, NULL) : NULL;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *needed =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (needed && gap_list_is_runtime(needed, apis))
            return true;
    }
    return false;
}

/* For a program that may have ended between two looks. */
static bool links_runtime(const char *program, uint32_t apis)
{
    g_autofree char *path = g_find_program_in_path(program);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    bool links = false;
    for (Elf_Scn *section = NULL; elf && !links && (section = elf_nextscn(elf, section));)
        links = section_needs_runtime(elf, section, apis);
    elf_end(elf);
    close(file);
    return links;
}

/* These follow "Not traced", and precede the programs' names. */
static const char *const reasons[IPROF_GAP_CAUSES] = {
    [IPROF_GAP_STARTED_WITHOUT_VARIABLES] =
        "because iprof-c's LD_PRELOAD or " IPROF_SHARED_VARIABLE " was taken out of the environment",
    [IPROF_GAP_STARTED_OUT_OF_REACH] =
        "because iprof-c's files were out of reach, as for another user, in a container "
        "or with a private /dev/shm",
    [IPROF_GAP_NO_DESCRIPTOR] = "because no file descriptor was free at the first call (ulimit -n)",
    [IPROF_GAP_NO_MEMORY] = "because shared memory could not be mapped at the first call (ulimit -v)",
    [IPROF_GAP_OUT_OF_REACH] =
        "because iprof-c's shared memory was out of reach at the first call, as after chroot or "
        "setuid",
    [IPROF_GAP_SEEN] =
        "although a runtime was loaded, because iprof-c's environment or /dev/shm was not passed on",
};

/* The program can write to the list, so nothing in it is trusted. */
static char *program_of(const struct iprof_gap *gap, uint32_t cause)
{
    return gap->cause == cause && gap->processes > 0 ? g_strndup(gap->program, sizeof gap->program - 1)
                                                     : NULL;
}

static GPtrArray *programs_with(const struct iprof_gaps *list, uint32_t cause)
{
    GPtrArray *programs = g_ptr_array_new_with_free_func(g_free);
    for (const struct iprof_gap *gap = list->gaps; gap < list->gaps + IPROF_MAX_GAPS; gap++) {
        g_autofree char *program = program_of(gap, cause);
        if (program && !g_ptr_array_find_with_equal_func(programs, program, g_str_equal, NULL))
            g_ptr_array_add(programs, g_steal_pointer(&program));
    }
    return programs;
}

/* Takes the program out of those that were seen with a runtime. False if it is not among them. */
static bool take_sighting(GPtrArray *seen, const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    guint index;
    bool found = real && g_ptr_array_find_with_equal_func(seen, real, g_str_equal, &index);
    if (found)
        g_ptr_array_remove_index(seen, index);
    return found;
}

G_GNUC_PRINTF(3, 4)
static void add_warning(GArray *warnings, enum iprof_loss loss, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct iprof_warning warning = {.loss = loss, .text = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(warnings, warning);
}

static void clear_warning(void *warning)
{
    g_free((char *)((struct iprof_warning *)warning)->text);
}

static void warn_of(GArray *warnings, uint32_t cause, const GPtrArray *programs, bool is_certain)
{
    if (!programs->len)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(programs->len, MAX_NAMED_PROGRAMS); i++)
        g_string_append_printf(names, "%s\"%s\"", i ? ", " : "", (const char *)programs->pdata[i]);
    if (programs->len > MAX_NAMED_PROGRAMS)
        g_string_append_printf(names, " and %u more", programs->len - MAX_NAMED_PROGRAMS);
    add_warning(warnings, is_certain ? IPROF_LOSS_TOTALS : IPROF_LOSS_NONE, "Not traced, %s: %s.%s",
                reasons[cause], names->str, is_certain ? "" : " No runtime was seen there.");
}

GArray *gap_list_warnings(const char *shared_dir, const struct iprof_control *control)
{
    GArray *warnings = g_array_new(false, false, sizeof(struct iprof_warning));
    g_array_set_clear_func(warnings, clear_warning);
    struct iprof_gaps *list = gap_list_map(shared_dir, false);
    if (!list)
        return warnings;
    g_autoptr(GPtrArray) seen = programs_with(list, IPROF_GAP_SEEN);
    for (uint32_t cause = IPROF_GAP_NONE + 1; cause < IPROF_GAP_SEEN; cause++) {
        g_autoptr(GPtrArray) programs = programs_with(list, cause);
        g_autoptr(GPtrArray) certain = g_ptr_array_new();
        g_autoptr(GPtrArray) possible = g_ptr_array_new();
        for (guint i = 0; i < programs->len; i++) {
            char *program = programs->pdata[i];
            bool uses_runtime = iprof_gap_is_certain(cause) || take_sighting(seen, program) ||
                                links_runtime(program, control->apis);
            g_ptr_array_add(uses_runtime ? certain : possible, program);
        }
        warn_of(warnings, cause, certain, true);
        warn_of(warnings, cause, possible, false);
    }
    warn_of(warnings, IPROF_GAP_SEEN, seen, true);
    if (list->unlisted[false] || list->unlisted[true])
        add_warning(warnings, list->unlisted[true] ? IPROF_LOSS_TOTALS : IPROF_LOSS_NONE,
                    "%u more processes were not traced, whose names there was no room to keep.",
                    list->unlisted[false] + list->unlisted[true]);
    if (list->handler_calls && control->closed)
        add_warning(warnings, IPROF_LOSS_TOTALS,
                    "%" G_GUINT64_FORMAT
                    " call%s from signal handlers interrupted the recording of another, and "
                    "went uncounted.",
                    (uint64_t)list->handler_calls, list->handler_calls == 1 ? "" : "s");
    gap_list_unmap(list);
    return warnings;
}
