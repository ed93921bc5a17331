/* Programs that reach Level Zero through its dispatch tables, and do not link the loader.
 *
 * `ze-tables only` counts drivers, and allocates and fills memory. `ze-tables after-init` calls the exported
 * zeInit first.
 *
 * `ze-tables every GETTER...` prints the symbol of each entry of those tables, as of API 1.$API_MINOR; or,
 * with CALL set, calls each with zeros. */
#include <dlfcn.h>
#include <level_zero/ze_ddi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ENTRIES 128

static void *loader;

static void check(ze_result_t status)
{
    if (status != ZE_RESULT_SUCCESS)
        exit(1);
}

static void get(const char *getter, ze_api_version_t version, void *table)
{
    ze_result_t (*function)(ze_api_version_t, void *) = dlsym(loader, getter);
    check(function(version, table));
}

static int call_every_entry(char **getters)
{
    ze_api_version_t version = ZE_MAKE_VERSION(1, atoi(getenv("API_MINOR") ?: "0"));
    for (; *getters; getters++) {
        ze_result_t (*table[MOST_ENTRIES])(long, long, long, long, long, long, long, long, long, long, long,
                                           long) = {0};
        get(*getters, version, table);
        for (size_t i = 0; i < MOST_ENTRIES; i++) {
            Dl_info info;
            if (!table[i])
                continue;
            if (getenv("CALL"))
                table[i](0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
            else
                puts(dladdr((void *)table[i], &info) && info.dli_sname ? info.dli_sname : "?");
        }
    }
    return 0;
}

/* A synchronous list needs no event, and so no table of events. */
static void fill_once(ze_driver_handle_t driver, ze_context_handle_t context, const ze_mem_dditable_t *memory)
{
    ze_device_dditable_t devices;
    ze_command_list_dditable_t lists;
    get("zeGetDeviceProcAddrTable", ZE_API_VERSION_CURRENT, &devices);
    get("zeGetCommandListProcAddrTable", ZE_API_VERSION_CURRENT, &lists);
    ze_device_handle_t device;
    ze_command_list_handle_t list;
    void *address;
    ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    ze_device_mem_alloc_desc_t description = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    check(devices.pfnGet(driver, &(uint32_t){1}, &device));
    check(lists.pfnCreateImmediate(context, device, &queue, &list));
    check(memory->pfnAllocDevice(context, &description, 100, 64, device, &address));
    check(lists.pfnAppendMemoryFill(list, address, "x", 1, 100, NULL, 0, NULL));
    check(lists.pfnDestroy(list));
    check(memory->pfnFree(context, address));
}

int main(int argc, char **argv)
{
    if (argc < 2 || !(loader = dlopen("libze_loader.so.1", RTLD_LAZY)))
        return 2;
    if (strcmp(argv[1], "only") == 0)
        check(((ze_result_t(*)(void))dlsym(loader, "zeLoaderInit"))());
    else
        check(((__typeof__(&zeInit))dlsym(loader, "zeInit"))(0));
    if (strcmp(argv[1], "every") == 0)
        return call_every_entry(argv + 2);

    ze_global_dditable_t global;
    ze_driver_dditable_t drivers;
    ze_context_dditable_t contexts;
    struct {
        ze_mem_dditable_t table;
        char after[32];
    } memory = {.after = "untouched"};
    get("zeGetGlobalProcAddrTable", ZE_API_VERSION_CURRENT, &global);
    get("zeGetDriverProcAddrTable", ZE_API_VERSION_CURRENT, &drivers);
    get("zeGetContextProcAddrTable", ZE_API_VERSION_CURRENT, &contexts);
    check(global.pfnInit(0));
    get("zeGetMemProcAddrTable", ZE_API_VERSION_CURRENT, &memory.table);

    uint32_t count = 0;
    ze_driver_handle_t driver;
    ze_context_handle_t context;
    check(drivers.pfnGet(&count, NULL));
    check(drivers.pfnGet(&(uint32_t){1}, &driver));
    check(
        contexts.pfnCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
    for (int i = 0; i < 5; i++) {
        void *address;
        ze_host_mem_alloc_desc_t description = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
        check(memory.table.pfnAllocHost(context, &description, 100, 64, &address));
        check(memory.table.pfnFree(context, address));
    }
    fill_once(driver, context, &memory.table);
    check(contexts.pfnDestroy(context));
    printf("%u driver, %s\n", count, memory.after);
    return 0;
}
