/* The parameters of a sink: the long names of iprof-c's reporting options. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

/* The value of --from or --to. */
struct moment {
    enum {
        MOMENT_NONE,
        MOMENT_TIME,
        MOMENT_FIRST_KERNEL, /* its start */
        MOMENT_LAST_KERNEL,  /* its end */
    } kind;
    uint64_t time_ns;
};

struct options {
    const bt_value *params;
    /* Those that several outputs obey. The lists end with NULL. */
    bool json, extended, kernel_verbose, basenames, all_rows;
    char **include, **exclude, **ranges, **skip_frames;
    struct moment from, to;
    bool has_window;  /* --from or --to */
    bool is_narrowed; /* that or --range: the totals are made from the spans that are left */
};

/* Fails on a parameter of the wrong type: see cli/option_table.c. Clear `options` in either case. */
bool options_init(struct options *options, const bt_value *params, GError **error);
void options_clear(struct options *options);

bool options_flag(const struct options *options, const char *key);
const char *options_text(const struct options *options, const char *key); /* NULL if absent */
int64_t options_count(const struct options *options, const char *key, int64_t absent);
double options_real(const struct options *options, const char *key, double absent);

/* Whether the listing of -t is all that is wanted: there is no JSON report and no page. */
static inline bool options_list_only(const struct options *options)
{
    return options_flag(options, "trace") && !options->json && !options_text(options, "html");
}

/* The domain of every GError here. The message is all that matters: it is shown to the user. */
#define ANALYSIS_ERROR g_quark_from_string("iprof-analysis")

#endif
