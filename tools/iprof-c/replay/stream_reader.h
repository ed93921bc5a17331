/* Reads the usual trace without Babeltrace2, which makes an object of every word of a block and so takes
 * longer over a long run than all the rest of the report.
 *
 * It is only a short cut. A trace that has another layout, events of --args, lost packets or any damage is
 * left to Babeltrace2 as a whole. */
#ifndef REPLAY_STREAM_READER_H
#define REPLAY_STREAM_READER_H

#include "summary/packed.h"

/* Gives the events of a trace that is sound (salvage.h). Returns false, having given none, if the trace is
 * not for this reader. Sets *damaged if a file failed after that was settled. */
bool stream_reader_read(const char *trace, packed_taker *take, void *data, bool *damaged);

#endif
