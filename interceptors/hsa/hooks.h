#ifndef HSA_HOOKS_H
#define HSA_HOOKS_H

#include "core/call.h"
#include "prototypes.h"

#endif
