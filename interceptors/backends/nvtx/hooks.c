/* Turns NVTX's calls into marker ranges and labels. A range in a domain is named DOMAIN:NAME. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "backends/cuda/labels.h"
#include "core/device/streams.h"
#include "core/guest/map.h"
#include "core/markers/markers.h"
#include "core/record/thread.h"
#include "generated-nvtx.h"

/* Beside a user's library, the ids that we make have these upper bits, so that they differ from its own.
 * Without one they stay small, since some programs keep them in an int. */
#define OWN_ID_SHIFT 40
#define OWN_ID_MARK 0xa17c5e

/* From handles to their texts. Each text is kept once, so equal domains of two libraries are one. */
static struct map domains, strings;
static const char default_scope;

/* A message in UTF-8. `owned` is what to free. */
struct text {
    const char *bytes;
    char *owned;
};

/* Not wcstombs(), whose result depends on the program's locale. */
static struct text from_wide(const wchar_t *wide)
{
    char *bytes = wide ? malloc(4 * wcslen(wide) + 1) : NULL;
    char *end = bytes;
    for (; bytes && *wide; wide++) {
        uint32_t code = (uint32_t)*wide;
        if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
            code = 0xfffd;
        int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        *end++ = (char)(trailing ? (0xff80 >> trailing & 0xff) | code >> 6 * trailing : code);
        while (trailing--)
            *end++ = (char)(0x80 | (code >> 6 * trailing & 0x3f));
    }
    if (bytes)
        *end = '\0';
    return (struct text){bytes, bytes};
}

static struct text from_either(const char *text, const wchar_t *wide_text)
{
    return text ? (struct text){text} : from_wide(wide_text);
}

static struct text from_message(int32_t type, nvtxMessageValue_t message)
{
    switch (type) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return (struct text){message.ascii};
    case NVTX_MESSAGE_TYPE_UNICODE:
        return from_wide(message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return (struct text){map_get(&strings, (uintptr_t)message.registered)};
    default:
        return (struct text){NULL};
    }
}

static struct text name_of_event(const char *domain, const char *text, const wchar_t *wide_text,
                                 const nvtxEventAttributes_t *attributes)
{
    struct text message = attributes ? from_message(attributes->messageType, attributes->message)
                                     : from_either(text, wide_text);
    char *joined;
    if (!domain || asprintf(&joined, "%s:%s", domain, message.bytes ? message.bytes : "") < 0)
        return message;
    free(message.owned);
    return (struct text){joined, joined};
}

void nvtx_event_after(struct call *call, struct nvtx_event *facts)
{
    (void)call;
    const char *domain = map_get(&domains, (uintptr_t)facts->domain);
    marker_scope scope = domain ? domain : &default_scope;
    if (facts->action == NVTX_POPS) {
        marker_pop(scope);
        return;
    }
    struct text name = name_of_event(domain, facts->text, facts->wide_text, facts->attributes);
    if (facts->action == NVTX_PUSHES)
        marker_push(scope, name.bytes);
    else
        marker_mark(name.bytes);
    free(name.owned);
}

void nvtx_start_after(struct call *call, struct nvtx_start *facts)
{
    static _Atomic nvtxRangeId_t ids;
    (void)call;
    if (!facts->result)
        facts->result = ++ids | (nvtx_has_users_library() ? (nvtxRangeId_t)OWN_ID_MARK << OWN_ID_SHIFT : 0);
    struct text name = name_of_event(map_get(&domains, (uintptr_t)facts->domain), facts->text,
                                     facts->wide_text, facts->attributes);
    marker_start(&default_scope, facts->result, name.bytes);
    free(name.owned);
}

void nvtx_end_before(struct call *call, struct nvtx_end *facts)
{
    (void)call;
    marker_stop(&default_scope, *facts->id);
    if (*facts->id >> OWN_ID_SHIFT == OWN_ID_MARK)
        *facts->id = 0; /* as the range's start gives untraced */
}

static char *keep(const char *text)
{
    static struct map by_hash;
    uint64_t key = hash_bytes(0, text, strlen(text));
    char *kept;
    guest_lock();
    while ((kept = map_get(&by_hash, key)) && strcmp(kept, text) != 0)
        key++;
    if (!kept && (kept = strdup(text)))
        map_set(&by_hash, key, kept);
    guest_unlock();
    return kept;
}

/* Returns the handle for the program: the one that it was given, or else the kept text. */
static void *remember(struct map *texts, const struct call *call, struct text text, void *handle)
{
    char *kept = text.bytes ? keep(text.bytes) : NULL;
    free(text.owned);
    if (nvtx_is_unserved(call))
        handle = kept;
    if (handle)
        map_set(texts, (uintptr_t)handle, kept);
    return handle;
}

void nvtx_new_domain_after(struct call *call, struct nvtx_new_domain *facts)
{
    facts->result = remember(&domains, call, from_either(facts->text, facts->wide_text), facts->result);
}

void nvtx_new_string_after(struct call *call, struct nvtx_new_string *facts)
{
    facts->result = remember(&strings, call, from_either(facts->text, facts->wide_text), facts->result);
}

static void read_resource(struct nvtx_name *facts)
{
    const nvtxResourceAttributes_t *resource = facts->resource;
    switch (resource->identifierType) {
    case NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE:
    case NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX:
        facts->target = NAMED_THREAD;
        facts->thread = (uint32_t)resource->identifier.ullValue;
        break;
    case NVTX_RESOURCE_TYPE_CUDA_DEVICE:
    case NVTX_RESOURCE_TYPE_CUDART_DEVICE:
        facts->target = NAMED_DEVICE;
        facts->device = (int)resource->identifier.ullValue;
        break;
    case NVTX_RESOURCE_TYPE_CUDA_STREAM:
    case NVTX_RESOURCE_TYPE_CUDART_STREAM:
        facts->target = NAMED_STREAM;
        facts->stream = resource->identifier.pValue;
        break;
    default:
        break;
    }
}

/* NVTX asks for the kernel's id of the thread, and many programs give pthread_self(). */
static void label_thread(uint32_t thread, const char *name)
{
    if (thread == (uint32_t)gettid() || thread == (uint32_t)pthread_self())
        marker_label(IPROF_LABEL_THREAD, thread_id(), name);
    else
        marker_label(IPROF_LABEL_TID, thread, name);
}

void nvtx_name_after(struct call *call, struct nvtx_name *facts)
{
    (void)call;
    if (facts->resource)
        read_resource(facts);
    if (facts->target == NAMED_NOTHING)
        return;
    struct text name = facts->resource ? from_message(facts->resource->messageType, facts->resource->message)
                                       : from_either(facts->text, facts->wide_text);
    if (facts->target == NAMED_THREAD)
        label_thread(facts->thread, name.bytes);
    else if (facts->target == NAMED_STREAM)
        marker_label(IPROF_LABEL_STREAM, stream_number(facts->stream, false), name.bytes);
    else if (cuda_device_id)
        marker_label_device(cuda_device_id, facts->device, name.bytes);
    free(name.owned);
}
