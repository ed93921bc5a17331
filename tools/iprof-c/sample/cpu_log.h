/* What the CPU sampler has found so far, as events of the summary. They are kept in a file of the shared
 * directory and counted up in place, so they are there however the program and the launcher end. */
#ifndef SAMPLE_CPU_LOG_H
#define SAMPLE_CPU_LOG_H

#include "iprof/events.h"
#include "sample/code_map.h"

struct cpu_log;

struct cpu_log *cpu_log_create(const char *shared_dir, uint64_t part, GError **error);
void cpu_log_close(struct cpu_log *log);

/* Fills in `process`. Returns the event in the file, whose numbers may be changed; NULL if there is no room.
 */
void *cpu_log_add(struct cpu_log *log, enum iprof_event kind, void *event);

/* The same text is recorded once. */
void cpu_log_warn(struct cpu_log *log, enum iprof_loss loss, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Addresses for a stack. Each file has a range of its own, the same for all processes, so they share stacks.
 */
uint64_t cpu_log_native_address(struct cpu_log *log, struct code_file *file, uint64_t file_address);
uint64_t cpu_log_python_address(struct cpu_log *log, const char *function, const char *file, uint32_t line);
bool cpu_log_is_in(const struct code_file *file, uint64_t address);

/* The total of a stack, innermost first. Never NULL: what has no frames or finds no room goes to stack 0. */
struct iprof_cpu_total *cpu_log_total(struct cpu_log *log, const uint64_t *addresses, unsigned count);

/* From any process: appends the log to an event_list.h, if there is one. */
void cpu_log_collect(const char *shared_dir, GByteArray *events);

#endif
