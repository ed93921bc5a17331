/* Marks the phases of a program for iprof-c, and pauses its recording. For C89 and later, and for C++.
 *
 * There is nothing to link, and this file may be copied into a project. When the program runs without
 * iprof-c, a call costs one test. Any thread may call any function; none changes errno or dlerror(). Names
 * are copied.
 *
 *     iprof_range_push("solve");          or, in C++:   iprof::scoped_range range("solve");
 *     ...
 *     iprof_range_pop();
 *
 * Names that end in an underscore are private. */
#ifndef IPROF_MARKERS_H
#define IPROF_MARKERS_H

#if defined(__linux__) && defined(__GNUC__)
#include <errno.h>
#include <unistd.h>
#define IPROF_FUNCTION_ static __inline__ __attribute__((__unused__))
#else
#define IPROF_FUNCTION_ static
#endif

/* Programs keep these numbers for good: only append. */
enum {
    IPROF_REQUEST_PUSH_,
    IPROF_REQUEST_POP_,
    IPROF_REQUEST_START_,
    IPROF_REQUEST_STOP_,
    IPROF_REQUEST_MARK_,
    IPROF_REQUEST_PAUSE_,
    IPROF_REQUEST_RESUME_,
    IPROF_REQUEST_NAME_THREAD_,
    IPROF_KNOCK_ = 0x69707266
};

typedef unsigned long iprof_range_id;
typedef iprof_range_id iprof_tracer_(int request, const char *name, iprof_range_id id);

IPROF_FUNCTION_ iprof_range_id iprof_request_(int request, const char *name, iprof_range_id id)
{
#if defined(__linux__) && defined(__GNUC__)
    /* The C library answers this question with -1, and a preloaded tracer with its address. A weak symbol
     * would be lost in a program that is not position-independent, and dlsym() needs a library. */
    static long known;
    long answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
    iprof_tracer_ *tracer;
    if (!answer) {
        int saved_errno = errno;
        answer = fpathconf(-1, IPROF_KNOCK_);
        errno = saved_errno;
        __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
    }
    if (answer == -1)
        return 0;
    __builtin_memcpy(&tracer, &answer, sizeof answer);
    return tracer(request, name, id);
#else
    (void)request, (void)name, (void)id;
    return 0;
#endif
}

/* Opens a range on the calling thread, inside those that it has open. */
IPROF_FUNCTION_ void iprof_range_push(const char *name)
{
    iprof_request_(IPROF_REQUEST_PUSH_, name, 0);
}

/* Closes the calling thread's innermost range, if it has one. */
IPROF_FUNCTION_ void iprof_range_pop(void)
{
    iprof_request_(IPROF_REQUEST_POP_, "", 0);
}

/* Opens a range that holds what every thread does until any thread stops it. Returns 0 when not traced. */
IPROF_FUNCTION_ iprof_range_id iprof_range_start(const char *name)
{
    return iprof_request_(IPROF_REQUEST_START_, name, 0);
}

IPROF_FUNCTION_ void iprof_range_stop(iprof_range_id id)
{
    iprof_request_(IPROF_REQUEST_STOP_, "", id);
}

/* An instant. */
IPROF_FUNCTION_ void iprof_mark(const char *name)
{
    iprof_request_(IPROF_REQUEST_MARK_, name, 0);
}

/* These switch recording for the whole process. They do not nest: the latest holds. */
IPROF_FUNCTION_ void iprof_pause(void)
{
    iprof_request_(IPROF_REQUEST_PAUSE_, "", 0);
}

IPROF_FUNCTION_ void iprof_resume(void)
{
    iprof_request_(IPROF_REQUEST_RESUME_, "", 0);
}

/* Names the calling thread in the report and on the timeline. */
IPROF_FUNCTION_ void iprof_name_thread(const char *name)
{
    iprof_request_(IPROF_REQUEST_NAME_THREAD_, name, 0);
}

#ifdef __cplusplus
namespace iprof
{

/* A range that lasts as long as the variable. */
class scoped_range
{
  public:
    explicit scoped_range(const char *name)
    {
        iprof_range_push(name);
    }
    ~scoped_range()
    {
        iprof_range_pop();
    }

  private:
    scoped_range(const scoped_range &);
    scoped_range &operator=(const scoped_range &);
};

} /* namespace iprof */
#endif

#undef IPROF_FUNCTION_

#endif
