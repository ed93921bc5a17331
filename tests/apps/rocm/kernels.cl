/* The code objects that programs load themselves. The second has the layout of the first, under other names. */
#include "busy.h"

#ifdef SECOND
kernel void timed_reload(unsigned long ns) { STAY_BUSY(ns); }
kernel void timed_ext_reload(unsigned long ns) { STAY_BUSY(ns); }
#else
kernel void timed_module(unsigned long ns) { STAY_BUSY(ns); }
kernel void timed_ext_module(unsigned long ns) { STAY_BUSY(ns); }
#endif

kernel void timed_raw(unsigned long ns)
{
    STAY_BUSY(ns);
}

kernel void timed_raw_long(unsigned long ns)
{
    STAY_BUSY(ns);
}
