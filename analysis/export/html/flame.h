/* The page's flame graph: the list "flame", made of folded stacks. */
#ifndef EXPORT_HTML_FLAME_H
#define EXPORT_HTML_FLAME_H

#include "write/json.h"

/* `lines` maps "outer;inner" to a uint64_t of nanoseconds. Writes the frames of their tree depth first, the
 * longest first, without those too narrow to see. */
void flame_json(GTree *lines, struct json *json);

#endif
