/* Chooses the frame that stands for a stack in the report: its site. */
#ifndef MODEL_SITE_CHOICE_H
#define MODEL_SITE_CHOICE_H

#include "model/stacks.h"

/* Sets `site` and `caller` from the stack's own frames. False if the site is only a library's nearest frame,
 * which site_tell_apart() may improve on. */
bool site_choose(struct stack *stack);

/* Takes all the stacks for which site_choose() gave false. Where several have one site, as when a library
 * launches all its kernels from one helper, their sites move out to the nearest callers that differ. */
void site_tell_apart(GPtrArray *stacks);

#endif
