/* Recognises the launchers of parallel jobs by the variables that they give each rank. */
#ifndef JOB_LAUNCHERS_H
#define JOB_LAUNCHERS_H

#include "job/job.h"

/* The job that this process is a rank of. Its rank is -1 if there is none. */
struct job launchers_find_job(void);

#endif
