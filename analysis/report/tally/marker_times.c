/* Contexts form a tree. A name's device time is the sum of the subtrees under its outermost contexts. */
#include "report/tally/marker_times.h"

struct node {
    struct name *name; /* NULL for the root */
    struct node *parent, *first_child, *next_sibling;
    uint64_t device_ns; /* of the context itself, and of each child that the walk has left */
};

/* Adds the context to the tree, with those of its parents that are not in it yet. */
static struct node *node_of(GHashTable *nodes, struct node *root, const struct context *context)
{
    struct node *wanted = NULL, *child = NULL;
    for (bool is_new = true; is_new; context = context ? context->parent : NULL) {
        struct node *node = context ? g_hash_table_lookup(nodes, context) : root;
        if ((is_new = !node)) {
            node = g_new0(struct node, 1);
            node->name = context->name;
            g_hash_table_insert(nodes, (void *)context, node);
        }
        if (child) {
            child->parent = node;
            child->next_sibling = node->first_child;
            node->first_child = child;
        }
        wanted = wanted ? wanted : node;
        child = node;
    }
    return wanted;
}

/* Depth first, without recursion: a program that misses a pop in each iteration nests without end. */
static void walk(struct node *root, marker_time_taker *take, void *data)
{
    g_autoptr(GHashTable) outermost = g_hash_table_new(NULL, NULL); /* by name, on the current path */
    for (struct node *node = root; node != root || root->first_child;) {
        struct node *child = node->first_child;
        if (child) {
            node->first_child = child->next_sibling;
            if (!g_hash_table_contains(outermost, child->name))
                g_hash_table_insert(outermost, child->name, child);
            node = child;
            continue;
        }
        if (g_hash_table_lookup(outermost, node->name) == node) {
            g_hash_table_remove(outermost, node->name);
            take(data, node->name, node->device_ns);
        }
        node->parent->device_ns += node->device_ns;
        node = node->parent;
    }
}

void marker_times(struct run *run, struct process *process, marker_time_taker *take, void *data)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct node root = {0};
    EACH_TOTAL (total, &process->totals)
        if (total->key.kind == IPROF_TOTAL_CONTEXT)
            node_of(nodes, &root, run_context(run, process, total->key.a))->device_ns +=
                total->values[IPROF_TIME];
    walk(&root, take, data);
}
