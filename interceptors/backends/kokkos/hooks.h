/* No function of this API has a hook: see events.c. */
#ifndef KOKKOS_HOOKS_H
#define KOKKOS_HOOKS_H

#include "core/record/call.h"

#endif
