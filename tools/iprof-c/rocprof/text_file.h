/* rocprof's input file, as lines of `key: values` or as XML. rocprofv3 takes the pmc lines of the first form.
 */
#ifndef ROCPROF_TEXT_FILE_H
#define ROCPROF_TEXT_FILE_H

#include <glib.h>
#include <stdbool.h>

enum text_key {
    /* The filters of kernels. */
    KEY_KERNEL,
    KEY_GPU,
    KEY_RANGE,
    /* The functions to trace. */
    KEY_HIP,
    KEY_HSA,
    KEY_PMC,
    KEY_COUNT
};

extern const char *const text_key_names[KEY_COUNT];

struct text_file {
    /* Arrays of texts. A range is FIRST:END, and a pmc value is one line's counters, with commas between. */
    GPtrArray *values[KEY_COUNT];
};

/* `text` is from text_input_read(). An error names `path` and the line. Clear `file` in either case. */
bool text_file_parse(struct text_file *file, const char *text, const char *path, GError **error);
void text_file_clear(struct text_file *file);

#endif
