/* Puts our wrappers into the dispatch tables that a program gets from the loader, and notes the loader's
 * version. */
#include <stdio.h>
#include <string.h>

#include "core/record/definitions.h"
#include "state.h"
#include "table_entries.h"

#define NEWEST_TESTED_LOADER "1.33"

/* What the loader put into the tables, by the function's index. */
static void *_Atomic originals[ZE_FUNCTION_COUNT];
/* The loader's exported functions work only after one of its exported zeInit functions. */
static _Atomic bool exports_work, tables_work;
static _Atomic ze_api_version_t version_of_tables;

static void start_tables(void);

static void describe_loader(void)
{
    zel_component_version_t all[16];
    size_t count = 0;
    if (!REAL(zelLoaderGetVersions) || REAL(zelLoaderGetVersions)(&count, NULL) != ZE_RESULT_SUCCESS ||
        count > sizeof all / sizeof *all || REAL(zelLoaderGetVersions)(&count, all) != ZE_RESULT_SUCCESS)
        return;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(all[i].component_name, "loader") != 0)
            continue;
        char text[64];
        zel_version_t version = all[i].component_lib_version;
        snprintf(text, sizeof text, "%d.%d.%d", version.major, version.minor, version.patch);
        DEFINE(property, .key = "runtime.ze", .value = text);
        device_check_version("Level Zero", text, NEWEST_TESTED_LOADER);
    }
}

void ze_start_after(struct call *call, struct ze_start *facts)
{
    (void)call;
    if (facts->result == ZE_RESULT_SUCCESS && !atomic_exchange(&exports_work, true))
        describe_loader();
}

/* A program that starts Level Zero through a table may never start the exported functions. Doing that for it
 * would load each driver twice, so the wrappers lead to the tables' entries instead. */
static void bind_to_tables(void)
{
    for (size_t i = 0; tables_work && !exports_work && i < ZE_FUNCTION_COUNT; i++)
        if (originals[i] && i != INDEX_zeInit && i != INDEX_zeInitDrivers && i != INDEX_zesInit)
            ze_functions[i].real = originals[i];
}

/* The body of a wrapper that calls the table's entry for `symbol`, and not the exported function. */
#define START_THROUGH_TABLE(symbol, ...)                                                         \
    struct call call;                                                                            \
    bool has_begun = call_begin_slowly(&call, &FUNCTION(symbol), RETURN_ADDRESS, STACK_POINTER); \
    ze_result_t result = ((__typeof__(&symbol))originals[INDEX_##symbol])(__VA_ARGS__);          \
    if (has_begun)                                                                               \
        call_end(&call, result, result != ZE_RESULT_SUCCESS);                                    \
    start_tables();                                                                              \
    return result

static ze_result_t table_init(ze_init_flags_t flags)
{
    START_THROUGH_TABLE(zeInit, flags);
}

static ze_result_t table_init_drivers(uint32_t *count, ze_driver_handle_t *drivers, void *description)
{
    START_THROUGH_TABLE(zeInitDrivers, count, drivers, description);
}

static ze_result_t table_init_sysman(uint32_t flags)
{
    START_THROUGH_TABLE(zesInit, flags);
}

static void *replacement(const char *symbol, void *entry)
{
    struct function *function = api_find_function(&api_ze, symbol);
    if (!entry || !function || !function_real(function))
        return entry;
    originals[function - ze_functions] = entry;
    switch (function - ze_functions) {
    case INDEX_zeInit:
        return table_init;
    case INDEX_zeInitDrivers:
        return table_init_drivers;
    case INDEX_zesInit:
        return table_init_sysman;
    default:
        return function->wrapper;
    }
}

static const struct table_layout *layout_of(const char *getter)
{
    for (size_t i = 0; i < sizeof table_layouts / sizeof *table_layouts; i++) {
        size_t length = strlen(table_layouts[i].getter);
        if (strncmp(getter, table_layouts[i].getter, length) == 0 &&
            strcmp(getter + length, "ProcAddrTable") == 0)
            return &table_layouts[i];
    }
    return NULL;
}

/* The length of the program's table depends on its headers. So the loader fills one of ours, in which an
 * entry that points to the table itself is one that it has left alone. */
void ze_table_before(struct call *call, struct ze_table *facts)
{
    (void)call;
    void *own = facts->entries;
    memcpy(&facts->given, facts->table, sizeof facts->given);
    if (!facts->given)
        return;
    for (size_t i = 0; i < MOST_TABLE_ENTRIES; i++)
        facts->entries[i] = own;
    memcpy(facts->table, &own, sizeof own);
}

/* Replaces the entries that are not `entries` itself. */
static void replace_entries(const char *getter, void **entries)
{
    const struct table_layout *layout = layout_of(getter);
    const char *names = layout ? layout->entries : "";
    for (size_t i = 0; *names; i++) {
        int length = (int)strcspn(names, " ");
        char symbol[128];
        snprintf(symbol, sizeof symbol, "%s%.*s", layout->prefix, length, names);
        if (entries[i] != entries)
            entries[i] = replacement(symbol, entries[i]);
        names += length + (names[length] == ' ');
    }
}

void ze_table_after(struct call *call, struct ze_table *facts)
{
    if (!facts->given)
        return;
    if (!call->failed) {
        version_of_tables = facts->version;
        replace_entries(function_of(call)->symbol, facts->entries);
        bind_to_tables();
    }
    for (size_t i = 0; i < MOST_TABLE_ENTRIES; i++)
        if (facts->entries[i] != facts->entries)
            memcpy((void **)facts->given + i, &facts->entries[i], sizeof(void *));
}

/* The hooks call functions of these tables, whether the program asks for them or not. */
static void start_tables(void)
{
    static const unsigned needed[] = {INDEX_zeGetDeviceProcAddrTable,    INDEX_zeGetCommandListProcAddrTable,
                                      INDEX_zeGetEventPoolProcAddrTable, INDEX_zeGetEventProcAddrTable,
                                      INDEX_zeGetKernelProcAddrTable,    INDEX_zeGetMemProcAddrTable};
    if (exports_work || atomic_exchange(&tables_work, true))
        return;
    struct guest guest = guest_enter();
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++) {
        void *entries[MOST_TABLE_ENTRIES] = {0};
        ze_result_t (*get)(ze_api_version_t, void *) = function_real(&ze_functions[needed[i]]);
        if (get && get(version_of_tables, entries) == ZE_RESULT_SUCCESS)
            replace_entries(ze_functions[needed[i]].symbol, entries);
    }
    bind_to_tables();
    guest_leave(guest);
}
