/* Turns Babeltrace2's messages into the structs of iprof/events.h, and hands them to a driver. */
#ifndef INPUT_READER_H
#define INPUT_READER_H

#include "driver.h"

struct reader;

struct reader *reader_new(struct driver *driver);
void reader_free(struct reader *reader);

/* False once there is no point in reading on. */
bool reader_take(struct reader *reader, const bt_message *message);

#endif
