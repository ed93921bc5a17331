/* The parts that fill the tables of schema.sql, and the ids that they share. */
#ifndef EXPORT_SQLITE_TABLES_H
#define EXPORT_SQLITE_TABLES_H

#include "export/common/export.h"
#include "export/common/vocabulary.h"

extern const struct export_part run_tables, span_tables, stack_tables, traffic_table, hardware_tables;

static inline uint64_t process_id(const struct process *process)
{
    return process ? process->index + 1 : 0;
}

static inline uint64_t thread_id(const struct thread *thread)
{
    return thread ? thread->index + 1 : 0;
}

/* Stack ids belong to a process; this makes them unique in the run. */
static inline uint64_t stack_id(const struct process *process, uint32_t stack)
{
    return stack ? (uint64_t)process->index << 32 | stack : 0;
}

/* The id of each part's host, by part index: hosts are numbered from 1 by name. To be freed. */
uint32_t *host_ids(const struct run *run);

#endif
