/* The code objects that are loaded, for --pc-sampling. Call these inside guest_enter(). */
#ifndef HSA_TIMING_CODE_OBJECTS_H
#define HSA_TIMING_CODE_OBJECTS_H

#include "rocr.h"

struct code_object {
    uint64_t base, bytes; /* where the GPU sees it */
    int64_t delta;        /* from an address of its file to one of the GPU */
    uint32_t id;
    hsa_executable_t executable;
};

/* After the executable is frozen: defines its code objects, and copies their files into the run. */
void code_objects_add(hsa_executable_t executable);

void code_objects_remove(hsa_executable_t executable);
void code_objects_remove_all(void);

/* On any thread. False if no code object holds the address. */
bool code_objects_find(uint64_t address, struct code_object *found);

#endif
