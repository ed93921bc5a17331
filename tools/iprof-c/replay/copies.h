/* Keeps a trace that was copied inside its run, as by `cp -r part part.bak`, from being counted twice. */
#ifndef REPLAY_COPIES_H
#define REPLAY_COPIES_H

#include <glib.h>

/* Of the traces (paths, which the array frees) that have one UUID, keeps only the largest: a copy may have
 * been made while the run went on. Returns a sentence on what was removed, or NULL if nothing was. */
char *copies_remove(GPtrArray *traces);

#endif
