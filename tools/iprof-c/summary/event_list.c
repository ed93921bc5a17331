/* A list of events in one block of memory: see event_list.h. */
#include "summary/event_list.h"

#include <string.h>

#include "iprof/schema.h"

/* Followed by the event's struct, and then by its texts and words in the order of the fields. */
struct entry {
    uint32_t kind;
    uint32_t bytes; /* with this header */
};

static size_t padded(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

static void append_padded(GByteArray *list, const void *data, size_t bytes)
{
    static const guint8 zeros[8];
    g_byte_array_append(list, data, (guint)bytes);
    g_byte_array_append(list, zeros, (guint)(padded(bytes) - bytes));
}

/* The list is written to files, so it takes neither the struct's padding, which may be uninitialised, nor its
 * pointers, which event_list_each() sets anew. */
static void append_struct(GByteArray *list, struct iprof_schema schema, const void *event)
{
    union iprof_any_event copy;
    memset(&copy, 0, schema.size);
    for (const struct iprof_field *field = schema.fields; field < schema.fields + schema.field_count;
         field++) {
        void *to = (char *)&copy + field->offset;
        const void *from = (const char *)event + field->offset;
        if (field->type == IPROF_TYPE_words)
            ((iprof_words *)to)->count = ((const iprof_words *)from)->count;
        else if (field->type == IPROF_TYPE_u32 || field->type == IPROF_TYPE_i32)
            memcpy(to, from, sizeof(uint32_t));
        else if (field->type != IPROF_TYPE_text)
            memcpy(to, from, sizeof(uint64_t));
    }
    append_padded(list, &copy, schema.size);
}

void event_list_add(void *data, enum iprof_event kind, const void *event)
{
    GByteArray *list = data;
    struct iprof_schema schema = iprof_schema_of(kind);
    guint start = list->len;
    append_padded(list, &(struct entry){kind, 0}, sizeof(struct entry));
    append_struct(list, schema, event);
    for (const struct iprof_field *field = schema.fields; field < schema.fields + schema.field_count;
         field++) {
        const void *value = (const char *)event + field->offset;
        if (field->type == IPROF_TYPE_text) {
            iprof_text text = *(const iprof_text *)value;
            append_padded(list, text ? text : "", text ? strlen(text) + 1 : 1);
        } else if (field->type == IPROF_TYPE_words) {
            const iprof_words *words = value;
            append_padded(list, words->items, words->count * sizeof *words->items);
        }
    }
    ((struct entry *)(list->data + start))->bytes = list->len - start;
}

void *event_list_first(void *bytes)
{
    return (struct entry *)bytes + 1;
}

static const struct entry *entry_at(const GByteArray *list, size_t position)
{
    return (const struct entry *)(list->data + position);
}

void event_list_each(const GByteArray *list, collect_sink *sink, void *data)
{
    for (size_t position = 0; position < list->len; position += entry_at(list, position)->bytes) {
        const struct entry *entry = entry_at(list, position);
        struct iprof_schema schema = iprof_schema_of(entry->kind);
        union iprof_any_event event;
        memcpy(&event, entry + 1, schema.size);
        const char *tail = (const char *)(entry + 1) + padded(schema.size);
        for (size_t i = 0; i < schema.field_count; i++) {
            void *value = (char *)&event + schema.fields[i].offset;
            if (schema.fields[i].type == IPROF_TYPE_text) {
                *(iprof_text *)value = tail;
                tail += padded(strlen(tail) + 1);
            } else if (schema.fields[i].type == IPROF_TYPE_words) {
                iprof_words *words = value;
                words->items = (const uint64_t *)tail;
                tail += words->count * sizeof *words->items;
            }
        }
        sink(data, entry->kind, &event);
    }
}
