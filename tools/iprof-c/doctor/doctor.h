/* --doctor, which checks whether this installation can record on this machine. */
#ifndef DOCTOR_DOCTOR_H
#define DOCTOR_DOCTOR_H

#include "cli/options.h"

/* The action --doctor. Fails only if nothing at all can be recorded. Returns the exit status. */
int doctor(const struct options *options, GError **error);

#endif
