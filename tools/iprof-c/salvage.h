/* Babeltrace2 refuses a whole trace if one of its files ends inside a packet. This makes a copy that it
 * opens. */
#ifndef SALVAGE_H
#define SALVAGE_H

/* Returns a temporary directory with all that comes before the damage in each file, or NULL. */
char *salvage_trace(const char *trace);

/* Removes that directory. Takes NULL. */
void salvage_remove(const char *copy);

#endif
