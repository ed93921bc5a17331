/* The program's names for its threads, devices and streams. The rules of range.h apply. A NULL name does
 * nothing. */
#ifndef ROCTX_LABELS_H
#define ROCTX_LABELS_H

#include "prototypes.h"

void label_thread(const char *name);
void label_agent(const struct hsa_agent_s *agent, const char *name);
void label_stream(const struct ihipStream_t *stream, const char *name);

/* A name that is given before the runtime has started waits for labels_retry(). */
void label_hip_device(int ordinal, const char *name);
void labels_retry(void);

#endif
