/* ROCTx as it is documented to behave with no tool attached: the old library, or with -DSDK the new one. */
#include <sys/syscall.h>
#include <unistd.h>

#include "prototypes.h"

/* Not 1, so that a test can tell the library's ids from any that a tracer made up. */
static _Atomic uint64_t next_id = 7001;
static __thread int depth;

void roctxMarkA(const char *message)
{
    (void)message;
}

int roctxRangePushA(const char *message)
{
    (void)message;
    return depth++;
}

int roctxRangePop(void)
{
    return depth ? --depth : -1;
}

uint64_t roctxRangeStartA(const char *message)
{
    (void)message;
    return next_id++;
}

void roctxRangeStop(uint64_t id)
{
    (void)id;
}

#ifndef SDK

uint32_t roctx_version_major(void)
{
    return 4;
}

uint32_t roctx_version_minor(void)
{
    return 1;
}

#else

int roctxProfilerPause(uint64_t tid)
{
    (void)tid;
    return 0;
}

int roctxProfilerResume(uint64_t tid)
{
    (void)tid;
    return 0;
}

int roctxGetThreadId(uint64_t *tid)
{
    *tid = syscall(SYS_gettid);
    return 0;
}

int roctxNameOsThread(const char *name)
{
    (void)name;
    return 0;
}

int roctxNameHsaAgent(const char *name, const struct hsa_agent_s *agent)
{
    (void)name, (void)agent;
    return 0;
}

int roctxNameHipDevice(const char *name, int device_id)
{
    (void)name, (void)device_id;
    return 0;
}

int roctxNameHipStream(const char *name, const struct ihipStream_t *stream)
{
    (void)name, (void)stream;
    return 0;
}

#endif
