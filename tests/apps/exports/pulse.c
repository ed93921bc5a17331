/* pulse MS: sets a mark every two milliseconds, for that long.
 * pulse:    sets the marks "before", "during" and "after", around roctracer_start and roctracer_stop. */
#include <stdlib.h>
#include <unistd.h>

#include "iprof/markers.h"

void roctracer_start(void);
void roctracer_stop(void);

int main(int argc, char **argv)
{
    if (argc > 1) {
        for (long left_ms = atol(argv[1]); left_ms > 0; left_ms -= 2) {
            iprof_mark("pulse");
            usleep(2000);
        }
        return 0;
    }
    iprof_mark("before");
    roctracer_start();
    iprof_mark("during");
    roctracer_stop();
    iprof_mark("after");
    return 0;
}
