/* Uses all of NVTX that iprof-c records, and needs no GPU. With LIBRARY it is a library with an NVTX of its
 * own, as each one has. It prints what NVTX returned. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

void library_step(void);

#define MESSAGE(type, member, value)                                                          \
    &(nvtxEventAttributes_t)                                                                  \
    {                                                                                         \
        NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = NVTX_MESSAGE_TYPE_##type, \
                                                     .message.member = value                  \
    }

#ifdef LIBRARY
__attribute__((visibility("default"))) void library_step(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"solver");
    nvtxDomainRangePushEx(domain,
                          MESSAGE(REGISTERED, registered, nvtxDomainRegisterStringW(domain, L"library")));
    nvtxDomainRangePop(domain);
}
#else
static pthread_barrier_t barrier;
static pid_t worker_tid;

static void *work(void *id)
{
    worker_tid = gettid();
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    nvtxMarkA("worker's mark");
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(void)
{
    nvtxNameOsThreadW((uint32_t)gettid(), L"main thread");
    printf("push %d\n", nvtxRangePushA("outer"));
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxStringHandle_t step = nvtxDomainRegisterStringA(domain, "step");
    for (int i = 0; i < 3; i++) {
        nvtxDomainRangePushEx(domain, MESSAGE(REGISTERED, registered, step));
        library_step();
        nvtxDomainRangePop(domain);
    }
    nvtxRangePushW(L"wide \u00e9\u4e16\U0001f600");
    nvtxRangePop();
    printf("pop %d\n", nvtxRangePop());

    /* Each domain has its own stack, so these two overlap: by more than a timeline takes for clock noise. */
    nvtxDomainRangePushEx(domain, MESSAGE(UNICODE, unicode, L"first"));
    nvtxRangePushEx(MESSAGE(ASCII, ascii, "second"));
    usleep(100);
    nvtxDomainRangePop(domain);
    usleep(100);
    nvtxDomainMarkEx(domain, MESSAGE(ASCII, ascii, "between"));
    nvtxRangePop();
    nvtxRangePop();

    nvtxRangeId_t across = nvtxRangeStartA("across threads");
    nvtxRangeEnd(nvtxRangeStartW(L"meanwhile"));
    nvtxRangeEnd(nvtxRangeStartA("ignored"));
    pthread_t worker;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&worker, NULL, work, &across);
    pthread_barrier_wait(&barrier);
    nvtxNameOsThreadA((uint32_t)worker_tid, "worker");
    pthread_join(worker, NULL);

    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, MESSAGE(ASCII, ascii, "started")));
    nvtxNameCategoryA(1, "category");
    nvtxMarkA(NULL);
    nvtxMarkW(L"end");
    nvtxDomainDestroy(domain);
    return 0;
}
#endif
