/* Gathers the outlines of runs: their size and liveness from the directory, the rest from their summaries. */
#include "replay/runs.h"

#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/message.h"
#include "os/files.h"
#include "os/install_paths.h"
#include "record/run_dir.h"
#include "replay/graph.h"

static uint64_t tree_bytes(char *path)
{
    uint64_t bytes = 0;
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return 0;
    for (const FTSENT *entry; (entry = fts_read(tree));)
        bytes += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
    fts_close(tree);
    return bytes;
}

static void clear_outline(void *data)
{
    struct run_outline *outline = data;
    g_free(outline->path);
    g_free(outline->command);
}

static GArray *outlines_new(void)
{
    GArray *outlines = g_array_new(false, false, sizeof(struct run_outline));
    g_array_set_clear_func(outlines, clear_outline);
    return outlines;
}

int runs_list(const struct options *options, GError **error)
{
    const char *dir = options->operands->len ? options->operands->pdata[0] : RUN_DIR_DEFAULT_PARENT;
    g_autoptr(GPtrArray) paths = files_list(dir, "");
    g_autoptr(GArray) outlines = outlines_new();
    for (guint i = 0; i < paths->len; i++) {
        char *path = paths->pdata[i];
        if (!run_dir_is_run(path))
            continue;
        g_autoptr(GPtrArray) live = run_dir_live_parts(path);
        struct run_outline outline = {g_strdup(path), tree_bytes(path), live->len > 0};
        g_array_append_val(outlines, outline);
    }
    if (!outlines->len) {
        set_error(error,
                  "there is no run in \"%s\". Record one with iprof-c COMMAND, or name the directory: "
                  "iprof-c --runs DIR.",
                  dir);
        return EXIT_OWN_FAILURE;
    }
    bt_value *params = bt_value_map_create();
    bt_value_map_insert_bool_entry(params, "json", options_given(options, "json"));
    bool listed = graph_outline(install_paths_get()->plugin_dir, outlines, params, error);
    bt_value_put_ref(params);
    return listed ? EXIT_SUCCESS : EXIT_OWN_FAILURE;
}

bool runs_has_no_warning(const char *run)
{
    g_autoptr(GArray) outlines = outlines_new();
    g_array_append_vals(outlines, &(struct run_outline){g_strdup(run)}, 1);
    const struct run_outline *outline = &g_array_index(outlines, struct run_outline, 0);
    return graph_outline(install_paths_get()->plugin_dir, outlines, NULL, NULL) && outline->command &&
           !outline->has_warnings;
}
