/* The single PC samples of a run, each tied to its dispatch. They are kept in memory, 56 bytes each. */
#ifndef AMD_SAMPLE_DETAIL_H
#define AMD_SAMPLE_DETAIL_H

#include "model/run.h"

struct pc_sample {
    uint64_t process;
    uint64_t dispatch; /* 0 if none is known; the packet's place until sample_detail_join() */
    uint64_t time_ns;  /* on its host's clock */
    uint64_t exec_mask;
    uint32_t code_object, address;
    uint32_t device; /* an id of the process */
    uint32_t state;  /* see iprof/pc_sample.h */
    bool was_given;  /* with its dispatch's span */
};

struct sample_detail {
    GArray *samples; /* struct pc_sample */
    GArray *placements;
};

struct sample_detail *sample_detail_new(void);
void sample_detail_free(struct sample_detail *detail);

/* While decoding. */
void sample_detail_event(struct sample_detail *detail, enum iprof_event kind,
                         const union iprof_any_event *event);

/* Once, after the last event. Leaves the samples in order of process, dispatch and time. */
void sample_detail_join(struct sample_detail *detail);

/* The samples of a dispatch; with 0, those of the process that have none. Returns their number. */
size_t sample_detail_find(const struct sample_detail *detail, uint64_t process, uint64_t dispatch,
                          const struct pc_sample **first);

#endif
