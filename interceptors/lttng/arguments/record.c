/* Packs a call's arguments into the fields that fields.c describes, and emits them. */
#include <stdlib.h>

#include "core/guest/safe_read.h"
#include "core/record/definitions.h"
#include "lttng/arguments/fields.h"
#include "lttng/arguments/probe.h"
#include "lttng/arguments/spell.h"

#define NO_LENGTH UINT64_MAX
#define MAX_STACK_BYTES 8192 /* only --max-string-size makes a payload larger */
#define LEAST(a, b) ((a) < (b) ? (a) : (b))

/* A pointer argument. */
struct source {
    const struct arg *arg;
    const char *given;   /* the struct given_FUNCTION */
    const char *address; /* NULL if nothing is to be read */
    uint64_t length;
    char *scratch; /* room for arg_max_untyped() + 1 bytes */
};

static inline char *put(char *out, const void *value, unsigned bytes)
{
    /* Copies of a constant size need no call. */
    if (bytes == 8)
        return (char *)memcpy(out, value, 8) + 8;
    if (bytes == 4)
        return (char *)memcpy(out, value, 4) + 4;
    return mempcpy(out, value, bytes);
}

static inline const char *pointer_at(const char *given, struct arg_place place)
{
    const char *pointer;
    memcpy(&pointer, given + place.offset, sizeof pointer);
    return pointer;
}

static inline uint64_t load_scalar(const struct arg_scalar *scalar, const char *value)
{
    bool is_signed = scalar->style == ARG_SIGNED && !(scalar->names && scalar->names->are_flags);
    return load_integer(value + scalar->place.offset, scalar->place.bytes, is_signed);
}

static struct spelling begin_spelling(char *out, size_t max_bytes)
{
    return (struct spelling){out, out + max_bytes - strlen("...")};
}

static char *end_spelling(struct spelling *spelling)
{
    if (spelling->overflowed)
        return stpcpy(spelling->at, "...") + 1;
    *spelling->at = 0;
    return spelling->at + 1;
}

NEVER_INLINE char *put_flags(char *out, const struct arg_scalar *scalar, const char *value)
{
    struct spelling spelling =
        begin_spelling(put(out, value + scalar->place.offset, scalar->place.bytes), ARG_MAX_SPELT);
    spell_named(&spelling, load_scalar(scalar, value), scalar->names);
    return end_spelling(&spelling);
}

ALWAYS_INLINE char *put_scalar(char *out, const struct arg_scalar *scalar, const char *value)
{
    if (!scalar->names)
        return put(out, value + scalar->place.offset, scalar->place.bytes);
    if (scalar->names->are_flags)
        return put_flags(out, scalar, value);
    return put(out, &(uint64_t){load_scalar(scalar, value)}, 8);
}

static inline char *put_scalars(char *out, const struct arg *arg, const char *value)
{
    for (unsigned i = 0; i < arg->scalar_count; i++)
        out = put_scalar(out, &arg->scalars[i], value);
    return out;
}

static uint64_t find_length(const struct arg_length *length, const char *given)
{
    uint64_t least = length->constant ? length->constant : NO_LENGTH;
    if (length->given.bytes) {
        /* A length with its top bit set is taken as negative, which no runtime reads anything for. */
        int64_t value = (int64_t)load_integer(given + length->given.offset, length->given.bytes, true);
        least = value < 0 ? 0 : LEAST(least, (uint64_t)value);
    }
    char copy[sizeof(uint64_t)];
    const char *written = length->written.bytes ? pointer_at(given, length->written) : NULL;
    if (written && safe_read(copy, written, length->written.bytes)) {
        uint64_t value = load_integer(copy, length->written.bytes, false);
        least = LEAST(least, value);
    }
    return least;
}

/* Each of these begins with the `_read` field. */

static char *put_pointee(char *out, const struct source *source)
{
    char copy[source->arg->item_bytes];
    bool is_read = source->address && safe_read(copy, source->address, sizeof copy);
    if (!is_read)
        memset(copy, 0, sizeof copy);
    *out = is_read ? ARG_READ_ALL : ARG_READ_NOTHING;
    return put_scalars(out + 1, source->arg, copy);
}

/* `copy` has room for arg_max_text() + 1 bytes, and gets no NUL. */
static enum arg_read read_text(char *copy, const char *address, uint64_t length, size_t *letters)
{
    size_t bytes = address ? safe_read_text(copy, address, LEAST(length, arg_max_text() + 1)) : 0;
    bool has_ended = bytes && !copy[bytes - 1];
    *letters = LEAST(bytes - has_ended, arg_max_text());
    if (!bytes)
        return ARG_READ_NOTHING;
    return has_ended || *letters == length ? ARG_READ_ALL : ARG_READ_PART;
}

static char *put_text(char *out, const struct source *source)
{
    size_t letters;
    *out = (char)read_text(out + 1, source->address, source->length, &letters);
    out[1 + letters] = 0;
    return out + 1 + letters + 1;
}

#define HEAD_BYTES 3

/* The `_read` and `_length` fields. */
static void put_head(char *out, enum arg_read read, size_t count)
{
    *out = (char)read;
    memcpy(out + 1, &(uint16_t){count}, sizeof(uint16_t));
}

static enum arg_read read_items(void *copy, const struct source *source, size_t *count)
{
    *count = LEAST(source->length, ARG_MAX_ITEMS);
    if (source->address && *count && safe_read(copy, source->address, *count * source->arg->item_bytes))
        return *count == source->length ? ARG_READ_ALL : ARG_READ_PART;
    *count = 0;
    return ARG_READ_NOTHING;
}

static char *put_array(char *out, const struct source *source)
{
    size_t count;
    enum arg_read read = read_items(out + HEAD_BYTES, source, &count);
    put_head(out, read, count);
    return out + HEAD_BYTES + count * source->arg->item_bytes;
}

/* Returns whether it is whole. */
static bool spell_text_item(struct spelling *out, const struct source *source, const char *address,
                            size_t index)
{
    const struct arg_place *place = &source->arg->text_lengths;
    const char *lengths = place->bytes ? pointer_at(source->given, *place) : NULL;
    size_t length = 0, letters = 0;
    char *copy = source->scratch;
    enum arg_read read = ARG_READ_NOTHING;
    if (!lengths || safe_read(&length, lengths + index * sizeof length, sizeof length))
        read = read_text(copy, address, length ? length : NO_LENGTH, &letters);
    if (read != ARG_READ_NOTHING)
        spell_quoted(out, copy, letters);
    else if (address)
        spell_hex(out, (uintptr_t)address);
    else
        spell(out, "NULL");
    spell(out, read == ARG_READ_PART ? "..." : "");
    return read != ARG_READ_PART;
}

static enum arg_read spell_items(struct spelling *out, const struct source *source, size_t *count)
{
    char copy[ARG_MAX_ITEMS * sizeof(uint64_t)];
    const struct arg *arg = source->arg;
    enum arg_read read = read_items(copy, source, count);
    if (read == ARG_READ_NOTHING)
        return read;
    for (size_t i = 0; i < *count; i++) {
        const char *item = copy + i * arg->item_bytes;
        spell(out, i ? ", " : "[");
        if (arg->shape == ARG_NAMED)
            spell_named(out, load_scalar(arg->scalars, item), arg->scalars->names);
        else if (!spell_text_item(out, source, pointer_at(item, (struct arg_place){0}), i))
            read = ARG_READ_PART;
    }
    spell(out, *count < source->length ? ", ...]" : "]");
    return read;
}

static enum arg_read spell_properties(struct spelling *out, const struct source *source, size_t *count)
{
    const struct arg *arg = source->arg;
    const struct arg_name *key = NULL;
    char item[sizeof(uint64_t)];
    for (*count = 0; *count < ARG_MAX_ITEMS && source->address &&
                     safe_read(item, source->address + *count * arg->item_bytes, arg->item_bytes);) {
        uint64_t value = load_integer(item, arg->item_bytes, false);
        bool is_key = *count % 2 == 0;
        spell(out, ++*count == 1 ? "[" : is_key ? ", " : "=");
        if (is_key && !value) {
            spell(out, "0]");
            return ARG_READ_ALL;
        }
        if (is_key && arg->scalars->names)
            key = spell_named(out, value, arg->scalars->names);
        else if (key && key->of_value)
            spell_named(out, value, key->of_value);
        else
            spell_guessed(out, value, arg->item_bytes);
    }
    if (!*count)
        return ARG_READ_NOTHING;
    spell(out, ", ...]");
    return ARG_READ_PART;
}

static enum arg_read spell_value(struct spelling *out, const struct source *source, size_t *count)
{
    char *copy = source->scratch;
    *count = LEAST(source->length, arg_max_untyped());
    if (source->address && *count && safe_read(copy, source->address, *count))
        return spell_untyped(out, copy, *count, source->length, arg_max_text()) ? ARG_READ_ALL
                                                                                : ARG_READ_PART;
    *count = 0;
    return ARG_READ_NOTHING;
}

static char *put_spelt(char *out, const struct source *source)
{
    enum arg_shape shape = source->arg->shape;
    struct spelling spelling = begin_spelling(out + HEAD_BYTES, arg_max_spelt_text());
    size_t count;
    enum arg_read read = shape == ARG_PROPERTIES ? spell_properties(&spelling, source, &count)
                         : shape == ARG_NAMED || shape == ARG_TEXTS ? spell_items(&spelling, source, &count)
                                                                    : spell_value(&spelling, source, &count);
    put_head(out, spelling.overflowed ? ARG_READ_PART : read, count);
    return end_spelling(&spelling);
}

NEVER_INLINE char *put_argument(char *out, const struct arg *arg, const char *given, bool failed,
                                char *scratch)
{
    if (arg->shape == ARG_VALUE)
        return put_scalars(out, arg, given + arg->place.offset);
    if (arg->shape == ARG_OPAQUE)
        return put_spelt(out,
                         &(struct source){arg, given, given + arg->place.offset, arg->place.bytes, scratch});

    struct source source = {arg, given, pointer_at(given, arg->place), .scratch = scratch};
    if (unlikely(arg->inner.bytes) && source.address &&
        !safe_read(&source.address, source.address + arg->inner.offset, sizeof source.address))
        source.address = NULL;
    if (!arg->is_output)
        out = put(out, &source.address, sizeof source.address);
    if (failed && arg->needs_success)
        source.address = NULL;
    if (arg->shape == ARG_POINTEE)
        return put_pointee(out, &source);
    if (source.address)
        source.length = find_length(&arg->length, given);
    /* Without its only length, an array is not known to have any item. */
    if (source.length == NO_LENGTH && arg->length.written.bytes)
        source.length = 0;
    return arg->shape == ARG_TEXT    ? put_text(out, &source)
           : arg->shape == ARG_ARRAY ? put_array(out, &source)
                                     : put_spelt(out, &source);
}

__attribute__((visibility("default"))) arguments_recorder iprof_record_arguments;

void iprof_record_arguments(const struct call *call, const struct given *given, enum arguments_moment moment,
                            size_t *credit_bytes)
{
    struct arg_function *function = &arg_functions[call->function & ((1u << IPROF_FUNCTION_BITS) - 1)];
    struct probe *probe = atomic_load_explicit(&function->probe, memory_order_acquire);
    if (unlikely(!probe) && !(probe = probe_make(function)))
        return;

    size_t max_bytes = probe->events[moment].max_bytes, room = max_bytes + probe->scratch_bytes;
    char on_stack[likely(room <= MAX_STACK_BYTES) ? room : 1];
    char *payload = likely(room <= MAX_STACK_BYTES) ? on_stack : malloc(room);
    if (unlikely(!payload)) {
        define_warning(IPROF_LOSS_DETAIL, "there was no memory for the arguments of some calls");
        return;
    }
    char *out = put(payload, &given->process, sizeof given->process);
    out = put(out, &call->thread, sizeof call->thread);
    out = put(out, &call->number, sizeof call->number);
    const struct arg_event *event = &function->events[moment];
    for (const struct arg *arg = event->args, *end = arg + event->count; arg < end; arg++) {
        if (likely(arg->shape == ARG_VALUE && arg->scalar_count == 1))
            out = put_scalar(out, arg->scalars, (const char *)given + arg->place.offset);
        else
            out = put_argument(out, arg, (const char *)given, call->failed, payload + max_bytes);
    }
    probe_emit(probe, moment, payload, out - payload, credit_bytes);
    if (unlikely(payload != on_stack))
        free(payload);
}
