#ifndef DOCTOR_H
#define DOCTOR_H

#include "options.h"

/* The action --doctor. Fails only if nothing at all can be recorded. Returns the exit status. */
int doctor(const struct options *options, GError **error);

#endif
