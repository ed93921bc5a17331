/* A file format for the timeline. The layout decides on groups, tracks, lanes, arrows and merging, and obeys
 * Perfetto's rules; a format only spells them. To add one, name it in the table in timeline.c. */
#ifndef EXPORT_TIMELINE_FORMAT_H
#define EXPORT_TIMELINE_FORMAT_H

#include "model/run.h"
#include "write/file.h"

#define TIMELINE_ORIGIN_NAME "Start of the run"

/* Each of these three is declared once, before its first use, and stays valid until the end. No name is
 * empty. */

/* A process, or a device. */
struct timeline_group {
    uint32_t id; /* the pid where that is unique, else made up; below 2^31 */
    uint32_t order;
    const char *name;
};

/* One lane of a thread, stream or queue: its slices nest or are disjoint. */
struct timeline_track {
    uint32_t id;    /* unique in its group: the tid where that is free, else made up; below 2^31 */
    uint32_t index; /* dense, from 0 */
    uint32_t order;
    uint32_t lane; /* from 0; the lanes of a track have one name */
    const struct timeline_group *group;
    const char *name;
};

struct timeline_counter {
    uint32_t index; /* dense, from 0 */
    const struct timeline_group *group;
    const char *name; /* unique in its group */
    const char *unit; /* "bytes" or "value" */
};

struct timeline_argument {
    const char *name;
    const char *text; /* if NULL, `number` holds */
    int64_t number;
};

/* The slices of a track come in order of start, parents first. Valid only during the call. */
struct timeline_slice {
    const struct timeline_track *track;
    const struct name *name; /* NULL if `label` is set */
    const char *label;       /* a name that is used once: "hipEventQuery x 10,342" */
    const char *category;    /* lasts as long as the run */
    uint64_t start_ns, duration_ns;
    bool instant;
    /* Every arrow has both ends, and its operation starts after its launch. */
    uint64_t launch;        /* the same on a launch and on all its operations; 0 without arrows */
    bool is_launch;         /* the arrows leave this slice */
    const uint64_t *arrows; /* an id for each arrow, unique in the file */
    uint32_t arrow_count;
    uint32_t argument_count;
    const struct timeline_argument *arguments;
};

struct timeline_format {
    const char *suffix;
    /* The file stays the caller's, who commits it after `close`. */
    void *(*open)(struct file *file, const struct run *run);
    void (*group)(void *self, const struct timeline_group *group);
    void (*track)(void *self, const struct timeline_track *track);
    void (*counter)(void *self, const struct timeline_counter *counter);
    void (*slice)(void *self, const struct timeline_slice *slice);
    /* Finite, and in order of time for each counter. */
    void (*value)(void *self, const struct timeline_counter *counter, uint64_t time_ns, double value);
    /* Marks time 0, after some slice. Perfetto's ruler begins at the first event, the report's at 0. */
    void (*origin)(void *self);
    /* Ends the file and frees `self`. */
    void (*close)(void *self);
    bool is_compressed; /* so a name that is repeated takes next to no room */
};

extern const struct timeline_format timeline_json_format, timeline_gzip_format, timeline_protobuf_format;

#endif
