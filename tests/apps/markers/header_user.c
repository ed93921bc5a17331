/* The tests compile this as several dialects of C and C++. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include <iprof/markers.h>

int main(void)
{
    iprof_range_id id;
    int kept;
#ifndef STATIC
    dlopen("/no/such/library", RTLD_NOW);
#endif
    errno = EDOM;
    iprof_name_thread("header");
    id = iprof_range_start("started");
    iprof_range_push("pushed");
    iprof_mark("mark");
    iprof_range_pop();
    iprof_range_pop();
    iprof_range_stop(id);
    iprof_pause();
    iprof_mark("unseen");
    iprof_resume();
#ifdef __cplusplus
    try {
        iprof::scoped_range range("scoped");
        throw 1;
    } catch (int) {
        iprof_mark("caught");
    }
#endif
    kept = errno == EDOM;
    printf("errno kept: %d\n", kept);
#ifndef STATIC
    printf("dlerror: %s\n", dlerror());
#endif
    printf("pipe buffer: %ld\n", fpathconf(1, _PC_PIPE_BUF));
    kept = fpathconf(-1, _PC_PIPE_BUF) == -1 && errno == EBADF;
    printf("bad descriptor: %d\n", kept);
    return 0;
}
