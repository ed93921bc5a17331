#ifndef HIP_HOOKS_H
#define HIP_HOOKS_H

#include "core/call.h"
#include "prototypes.h"

#endif
