/* A weak reference is how a program asks whether a function exists. Our preloaded wrappers would make every
 * such reference non-null, so those that would be null without us are made null again. */
#ifndef CORE_LINK_WEAK_H
#define CORE_LINK_WEAK_H

#include "core/link/api.h"

/* Does so for an API's functions in all loaded libraries. A library's constructor may have seen the wrapper
 * and rely on it, so call this only once the API's runtime is loaded: what is then absent, it lacks. The
 * program itself needs no call, since the core sees to it before its constructors run. */
void weak_hide_absent(const struct api *api) SHARED(weak_hide_absent);

#endif
