/* How a process keeps its definitions. Shared by the run model and the decoder only. */
#ifndef MODEL_OBJECTS_H
#define MODEL_OBJECTS_H

#include "model/run.h"

enum object_kind {
    OBJECT_THREAD,
    OBJECT_FUNCTION,
    OBJECT_DEVICE,
    OBJECT_QUEUE,
    OBJECT_OPERATION,
    OBJECT_CONTEXT,
    OBJECT_NAME,
    OBJECT_STATUS, /* its scope is the API */
    OBJECT_LABEL,  /* its scope is the enum iprof_label_target */
};

struct object {
    enum object_kind kind;
    uint32_t scope, id;
    uint64_t defined_at;
    /* Only the member of its kind is allocated. */
    union {
        struct thread thread;
        struct function function;
        struct device device;
        struct queue queue;
        struct operation operation;
        struct context context;
        struct name *name; /* names, statuses and labels */
    };
};

/* NULL if it was never mentioned. */
struct object *object_find(const struct process *process, enum object_kind kind, uint32_t scope, uint32_t id);

/* Makes it if need be. */
struct object *object_get(struct run *run, struct process *process, enum object_kind kind, uint32_t scope,
                          uint32_t id);

/* Resolves an object that is first mentioned after run_link(). */
void object_link(struct run *run, struct object *object);

#endif
