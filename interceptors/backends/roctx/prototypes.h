/* The functions of both ROCTx libraries. They are few and stable, and most machines lack their headers. */
#ifndef ROCTX_PROTOTYPES_H
#define ROCTX_PROTOTYPES_H

#include <stdint.h>

struct hsa_agent_s;
struct ihipStream_t;

void roctxMarkA(const char *message);
int roctxRangePushA(const char *message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *message);
void roctxRangeStop(uint64_t id);

/* Only in libroctx64. */
uint32_t roctx_version_major(void);
uint32_t roctx_version_minor(void);

/* Only in librocprofiler-sdk-roctx. */
int roctxProfilerPause(uint64_t tid);
int roctxProfilerResume(uint64_t tid);
int roctxGetThreadId(uint64_t *tid);
int roctxNameOsThread(const char *name);
int roctxNameHsaAgent(const char *name, const struct hsa_agent_s *agent);
int roctxNameHipDevice(const char *name, int device_id);
int roctxNameHipStream(const char *name, const struct ihipStream_t *stream);

/* In libroctracer64: how rocprof's users pause and resume. */
void roctracer_start(void);
void roctracer_stop(void);

#endif
