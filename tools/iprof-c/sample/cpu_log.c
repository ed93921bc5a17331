/* The sampler's file: a count of the bytes in use, and then an event_list.h. */
#include "sample/cpu_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/message.h"
#include "summary/event_list.h"

#define LOG_FILE "cpu"
#define MAX_LOG_BYTES (256u << 20)
#define GROWTH_BYTES (256u << 10)
#define FILE_ADDRESS_BITS 40
/* Beyond the first number, a new stack is cut to its innermost frame. */
#define MAX_WHOLE_STACKS 100000
#define MAX_STACKS 200000

struct log_file {
    _Atomic uint64_t used_bytes;
    unsigned char events[];
};

struct cpu_log {
    int descriptor;
    uint64_t part;
    struct log_file *file;
    size_t allocated_bytes;
    GByteArray *packed;
    GHashTable *totals;       /* by the GBytes of the addresses */
    GHashTable *python_lines; /* ids, by text */
    GHashTable *warnings;
    struct iprof_cpu_total *stackless;
};

struct cpu_log *cpu_log_create(const char *shared_dir, uint64_t part, GError **error)
{
    g_autofree char *path = g_build_filename(shared_dir, LOG_FILE, NULL);
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    void *file = descriptor >= 0 && (errno = posix_fallocate(descriptor, 0, GROWTH_BYTES)) == 0
                     ? mmap(NULL, MAX_LOG_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                     : MAP_FAILED;
    if (file == MAP_FAILED) {
        set_error(error, "cannot create \"%s\": %s.", path, g_strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    struct cpu_log *log = g_new(struct cpu_log, 1);
    *log = (struct cpu_log){
        descriptor,
        part,
        file,
        GROWTH_BYTES,
        g_byte_array_new(),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    log->stackless = cpu_log_add(log, IPROF_EVENT_cpu_total, &(struct iprof_cpu_total){0});
    return log;
}

void cpu_log_close(struct cpu_log *log)
{
    munmap(log->file, MAX_LOG_BYTES);
    close(log->descriptor);
    g_byte_array_unref(log->packed);
    g_hash_table_unref(log->totals);
    g_hash_table_unref(log->python_lines);
    g_hash_table_unref(log->warnings);
    g_free(log);
}

void *cpu_log_add(struct cpu_log *log, enum iprof_event kind, void *event)
{
    *(uint64_t *)event = log->part;
    g_byte_array_set_size(log->packed, 0);
    event_list_add(log->packed, kind, event);
    /* Pages are allocated before they are touched: a full file system would otherwise mean SIGBUS. */
    size_t used = log->file->used_bytes;
    for (; sizeof *log->file + used + log->packed->len > log->allocated_bytes;
         log->allocated_bytes += GROWTH_BYTES)
        if (log->allocated_bytes == MAX_LOG_BYTES ||
            posix_fallocate(log->descriptor, (off_t)log->allocated_bytes, GROWTH_BYTES) != 0)
            return NULL;
    void *entry = memcpy(log->file->events + used, log->packed->data, log->packed->len);
    log->file->used_bytes = used + log->packed->len;
    return event_list_first(entry);
}

void cpu_log_warn(struct cpu_log *log, enum iprof_loss loss, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_hash_table_add(log->warnings, text))
        cpu_log_add(log, IPROF_EVENT_warning, &(struct iprof_warning){.loss = loss, .text = text});
}

uint64_t cpu_log_native_address(struct cpu_log *log, struct code_file *file, uint64_t file_address)
{
    uint64_t range = (uint64_t)1 << FILE_ADDRESS_BITS, start = file->number * range;
    if (!file->is_defined)
        cpu_log_add(log, IPROF_EVENT_module,
                    &(struct iprof_module){0, file->path, start, start, start + range, file->modified_ns});
    file->is_defined = true;
    return start + file_address % range +
           1; /* a stack holds return addresses, which are one beyond the call */
}

bool cpu_log_is_in(const struct code_file *file, uint64_t address)
{
    return (address - 1) >> FILE_ADDRESS_BITS == file->number;
}

uint64_t cpu_log_python_address(struct cpu_log *log, const char *function, const char *file, uint32_t line)
{
    g_autofree char *key = g_strdup_printf("%u %zu %s%s", line, strlen(function), function, file);
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(log->python_lines, key));
    if (id || g_hash_table_size(log->python_lines) >= MAX_STACKS)
        return IPROF_PYTHON_ADDRESS | id;
    id = g_hash_table_size(log->python_lines) + 1;
    g_hash_table_insert(log->python_lines, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    cpu_log_add(log, IPROF_EVENT_frame,
                &(struct iprof_frame){
                    .address = IPROF_PYTHON_ADDRESS | id, .function = function, .file = file, .line = line});
    return IPROF_PYTHON_ADDRESS | id;
}

static struct iprof_cpu_total *find_total(const struct cpu_log *log, const uint64_t *addresses,
                                          unsigned count)
{
    g_autoptr(GBytes) key = g_bytes_new_static(addresses, count * sizeof *addresses);
    return g_hash_table_lookup(log->totals, key);
}

struct iprof_cpu_total *cpu_log_total(struct cpu_log *log, const uint64_t *addresses, unsigned count)
{
    struct iprof_cpu_total *total = count ? find_total(log, addresses, count) : log->stackless;
    uint32_t id = g_hash_table_size(log->totals) + 1;
    if (!total && id > MAX_WHOLE_STACKS && count > 1) {
        cpu_log_warn(log, IPROF_LOSS_NONE,
                     "more than %d stacks in CPU samples: later ones lack their callers", MAX_WHOLE_STACKS);
        total = find_total(log, addresses, count = 1);
    }
    if (total)
        return total;
    if (id > MAX_STACKS ||
        !cpu_log_add(log, IPROF_EVENT_stack,
                     &(struct iprof_stack){.id = id, .addresses = {addresses, count}}) ||
        !(total = cpu_log_add(log, IPROF_EVENT_cpu_total, &(struct iprof_cpu_total){.stack = id})))
        return log->stackless;
    g_hash_table_insert(log->totals, g_bytes_new(addresses, count * sizeof *addresses), total);
    return total;
}

void cpu_log_collect(const char *shared_dir, GByteArray *events)
{
    g_autofree char *path = g_build_filename(shared_dir, LOG_FILE, NULL);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    /* The count is read first, since the sampler may be adding to the file. */
    uint64_t bytes;
    guint start = events->len;
    if (read(descriptor, &bytes, sizeof bytes) == sizeof bytes && bytes < MAX_LOG_BYTES) {
        g_byte_array_set_size(events, start + (guint)bytes);
        if (read(descriptor, events->data + start, bytes) != (ssize_t)bytes)
            g_byte_array_set_size(events, start);
    }
    close(descriptor);
}
