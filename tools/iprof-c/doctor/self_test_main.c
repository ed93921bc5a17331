/* iprof-self-test: the program that --doctor records. It uses markers, which need no GPU and no runtime. */
#include "doctor/self_test.h"
#include "iprof/markers.h"

int main(void)
{
    for (int i = 0; i < SELF_TEST_RANGES; i++) {
        iprof_range_push(SELF_TEST_RANGE);
        iprof_range_pop();
    }
    return 0;
}
