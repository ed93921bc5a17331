/* No function of this API has a hook: see events.c. */
#ifndef OMP_HOOKS_H
#define OMP_HOOKS_H

#include "core/record/call.h"

#endif
