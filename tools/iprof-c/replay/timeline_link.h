/* ./trace.json, the relative symbolic link to the newest timeline. */
#ifndef REPLAY_TIMELINE_LINK_H
#define REPLAY_TIMELINE_LINK_H

#include <stdbool.h>

#define TIMELINE_NAME "trace.json"

/* Whether the link can be pointed at `timeline`. If the name is the user's own file or link, says so. */
bool timeline_link_is_free(const char *timeline);

void timeline_link_point_at(const char *timeline);

#endif
