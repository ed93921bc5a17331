/* Builds a tree from folded stacks, and prunes it to what a page can show. */
#include "export/html/flame.h"

#include <string.h>

#include "model/compare.h"
#include "write/text.h"

#define MAX_FRAMES 2000
#define MAX_NAME_COLUMNS 120

struct frame {
    char *name;
    uint64_t time_ns;
    GHashTable *children; /* by name; NULL for a leaf */
};

static void free_frame(void *data)
{
    struct frame *frame = data;
    g_clear_pointer(&frame->children, g_hash_table_unref);
    g_free(frame->name);
    g_free(frame);
}

struct tree {
    struct frame *root;
    GPtrArray *frames; /* all but the root */
};

static gboolean add_line(void *line, void *time_ns, void *data)
{
    struct tree *tree = data;
    struct frame *frame = tree->root;
    g_auto(GStrv) names = g_strsplit(line, ";", 0);
    for (char **name = names; *name; name++) {
        if (!frame->children)
            frame->children = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_frame);
        struct frame *child = g_hash_table_lookup(frame->children, *name);
        if (!child) {
            child = g_new0(struct frame, 1);
            child->name = g_strdup(*name);
            g_hash_table_insert(frame->children, child->name, child);
            g_ptr_array_add(tree->frames, child);
        }
        child->time_ns += *(const uint64_t *)time_ns;
        frame = child;
    }
    return false;
}

static int compare_frames(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->time_ns, a->time_ns);
    return strcmp(a->name, b->name);
}

static int compare_pointed_frames(const void *left, const void *right)
{
    return compare_frames(*(struct frame *const *)left, *(struct frame *const *)right);
}

/* Recurses as deep as a stack is, which the recorder limits. */
static void write_children(const struct frame *parent, unsigned depth, uint64_t min_ns, struct json *json)
{
    g_autoptr(GList) children =
        parent->children ? g_list_sort(g_hash_table_get_values(parent->children), compare_frames) : NULL;
    for (const GList *item = children; item; item = item->next) {
        const struct frame *frame = item->data;
        if (frame->time_ns < min_ns)
            return;
        g_autoptr(GString) name = g_string_new(NULL);
        text_append_safe(name, frame->name, MAX_NAME_COLUMNS);
        json_begin_object(json, NULL);
        json_unsigned(json, "depth", depth);
        json_text(json, "name", name->str);
        json_unsigned(json, "time_ns", frame->time_ns);
        json_end_object(json);
        write_children(frame, depth + 1, min_ns, json);
    }
}

void flame_json(GTree *lines, struct json *json)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    struct tree tree = {g_new0(struct frame, 1), frames};
    g_tree_foreach(lines, add_line, &tree);
    g_ptr_array_sort(frames, compare_pointed_frames);
    uint64_t min_ns =
        frames->len > MAX_FRAMES ? ((const struct frame *)frames->pdata[MAX_FRAMES])->time_ns + 1 : 0;
    json_begin_list(json, "flame");
    write_children(tree.root, 0, min_ns, json);
    json_end_list(json);
    free_frame(tree.root);
}
