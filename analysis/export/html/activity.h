/* How busy each device was over time, in a fixed number of slices: the page's list "activity". */
#ifndef EXPORT_HTML_ACTIVITY_H
#define EXPORT_HTML_ACTIVITY_H

#include "model/span.h"
#include "write/json.h"

struct device_activity;

/* After order_finish(). */
struct device_activity *activity_new(const struct run *run);
void activity_free(struct device_activity *activity);

/* Takes device operations in order of start. */
void activity_add(struct device_activity *activity, const struct span *span);

void activity_json(const struct device_activity *activity, struct json *json);

#endif
