/* pulse N: sets numbered marks until one has come after the launcher's Nth switch of recording. For each it
 *          prints what the launcher's shared memory showed meanwhile: on, off, or "both" if that changed.
 * Then it prints the switches. pulse:   sets the marks "before", "during" and "after", around roctracer_start
 * and roctracer_stop. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "iprof/markers.h"
#include "iprof/shared.h"

void roctracer_start(void);
void roctracer_stop(void);

static int pulse(uint32_t switches)
{
    const char *dir = getenv(IPROF_SHARED_VARIABLE);
    int file = dir ? openat(open(dir, O_DIRECTORY), IPROF_CONTROL_FILE, O_RDONLY) : -1;
    const struct iprof_control *control = mmap(NULL, sizeof *control, PROT_READ, MAP_SHARED, file, 0);
    if (control == MAP_FAILED)
        return 1;
    uint64_t before = 0;
    for (int number = 0; before < control->switches[switches - 1] || !control->switches[switches - 1];
         number++) {
        char name[16];
        snprintf(name, sizeof name, "%d", number);
        usleep(1000);
        before = control->switched;
        iprof_mark(name);
        printf("%s %s\n", control->switched != before ? "both" : before & 1 ? "off" : "on", name);
    }
    for (uint32_t i = 0; i < control->switch_count; i++)
        printf("%s %" PRIu64 "\n", control->switches[i] & 1 ? "pause" : "resume", control->switches[i] >> 1);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return pulse((uint32_t)atoi(argv[1]));
    iprof_mark("before");
    roctracer_start();
    iprof_mark("during");
    roctracer_stop();
    iprof_mark("after");
    return 0;
}
