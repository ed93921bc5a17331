/* Defines the modules that stacks point into, and notices when another takes the place of one. */
#include "core/stacks/stack_modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "core/stacks/python.h"
#include "core/stacks/unwinder.h"

#define MAX_NUMBER 32767 /* the bit above those is IPROF_PYTHON_ADDRESS */
#define MAX_REPLACEMENTS 256

struct place {
    uint64_t start, end;
    uint64_t identity;
};

struct defined_module {
    struct defined_module *older;
    struct place place; /* as the trace has it */
};

struct replacements {
    unsigned count;
    struct place places[];
};

static struct defined_module *_Atomic defined_modules;
static struct intern_set numbers; /* of replacements, by identity */

/* What the trace adds to the module's addresses: 0 unless it is a replacement. */
static uint64_t shift_of(uint64_t identity)
{
    uint64_t number = intern(&numbers, &identity, sizeof identity, NULL);
    return number ? (1 + (number - 1) % MAX_NUMBER) << ADDRESS_BITS : 0;
}

/* If a replacement went unnoticed, definitions overlap. The latest is then the one that counts. */
static bool is_defined(uint64_t address, uint64_t identity)
{
    for (const struct defined_module *known = defined_modules; known; known = known->older)
        if (address >= known->place.start && address < known->place.end)
            return known->place.identity == identity;
    return false;
}

/* The name of the file that is mapped there, from malloc. The linker's may be relative to a directory that
 * the program has left. */
static char *mapped_file(const struct module *module)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, *path = NULL;
    size_t capacity = 0;
    while (maps && !path && getline(&line, &capacity, maps) > 0) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
        const char *name = strchr(line, '/');
        if (name && module->start >= start && module->start < end)
            path = strndup(name, strcspn(name, "\n"));
    }
    free(line);
    if (maps)
        fclose(maps);
    return path;
}

void stack_modules_define(uint64_t address)
{
    struct module module;
    if (!module_at((const void *)real_address(address), &module))
        return;
    uint64_t identity = module_identity(&module), shift = shift_of(identity);
    struct place place = {module.start + shift, module.end + shift, identity};
    struct defined_module *known = is_defined(place.start, identity) ? NULL : malloc(sizeof *known);
    if (!known)
        return;
    python_notice_module(&module);
    char *path = mapped_file(&module);
    struct stat status = {0};
    if (path)
        stat(path, &status);
    guest_lock();
    DEFINE(module, .path = path ? path : module.path, .bias = module.bias + shift, .start = place.start,
           .end = place.end,
           .modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec);
    *known = (struct defined_module){defined_modules, place};
    defined_modules = known;
    guest_unlock();
    free(path);
}

struct search {
    const struct defined_module *defined;
    unsigned missing; /* modules that were defined without a number, and have not been found */
    struct replacements *found;
};

static bool compare_with_defined(const struct module *module, void *data)
{
    struct search *search = data;
    struct replacements *found = search->found;
    struct place place = {module->start, module->end};
    bool is_replacement = false;
    for (const struct defined_module *known = search->defined; known; known = known->older) {
        if (known->place.start >= place.end || known->place.end <= place.start)
            continue;
        place.identity = place.identity ? place.identity : module_identity(module);
        search->missing -= known->place.identity == place.identity;
        is_replacement |= known->place.identity != place.identity;
    }
    if (is_replacement && found->count < MAX_REPLACEMENTS)
        found->places[found->count++] = place;
    return true;
}

static void define_nothing(uint32_t id, const void *data, size_t bytes)
{
    (void)id, (void)data, (void)bytes;
}

/* The latest search. Its members are stored in this order, and loaded in the opposite one. */
static struct {
    const struct replacements *_Atomic replacements;
    _Atomic bool has_missing;
    _Atomic uint64_t changes, requests; /* module_changes() and module_requests before it */
} latest;

static size_t bytes_of(const struct replacements *replacements)
{
    return sizeof *replacements + replacements->count * sizeof *replacements->places;
}

/* Other threads may be reading a list, so none is freed. One that is still right is therefore kept. */
static void publish(const struct replacements *found)
{
    const struct replacements *known = latest.replacements;
    if (known && known->count == found->count && memcmp(known, found, bytes_of(found)) == 0)
        return;
    void *copy = found->count ? malloc(bytes_of(found)) : NULL;
    latest.replacements = copy ? memcpy(copy, found, bytes_of(found)) : NULL;
}

NEVER_INLINE void find_replacements(uint64_t changes)
{
    struct replacements *found = calloc(1, sizeof *found + MAX_REPLACEMENTS * sizeof *found->places);
    if (!found)
        return;
    struct search search = {.defined = defined_modules, .found = found};
    for (const struct defined_module *known = search.defined; known; known = known->older)
        search.missing += known->place.start == real_address(known->place.start);
    module_each(compare_with_defined, &search);
    for (unsigned i = 0; i < found->count; i++)
        intern(&numbers, &found->places[i].identity, sizeof(uint64_t), define_nothing);
    if (numbers.count)
        unwinder_forget();
    guest_lock();
    if (changes > latest.changes) {
        publish(found);
        latest.has_missing = search.missing;
        latest.changes = changes;
    }
    guest_unlock();
    free(found);
}

const struct replacements *stack_modules_replacements(void)
{
    uint64_t requests = module_requests;
    /* A request is counted before the linker acts on it, so ask the linker while a place may be emptied or
     * filled. */
    if (likely(latest.requests == requests && !latest.has_missing))
        return NULL;
    bool is_settled = !module_closes_under_way;
    uint64_t changes = module_changes();
    if (latest.changes != changes)
        find_replacements(changes);
    if (is_settled && latest.requests != requests)
        latest.requests = requests;
    return latest.replacements;
}

void stack_modules_renumber(const struct replacements *replacements, uint64_t *addresses, unsigned count)
{
    for (unsigned i = 0; replacements && i < replacements->count; i++) {
        const struct place *place = &replacements->places[i];
        for (uint64_t *address = addresses; address < addresses + count; address++)
            if (*address >= place->start && *address < place->end)
                *address += shift_of(place->identity);
    }
}
