/* A library whose constructor runs before those of preloaded libraries. */
#include "prototypes.h"

int early_depth = -2;

__attribute__((constructor)) static void load(void)
{
    early_depth = roctxRangePushA("loading");
    roctxRangePop();
}
