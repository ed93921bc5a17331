/* ze-app SCENE [WORD]...: small Level Zero programs. Each scene's function says what it does. */
#include <dlfcn.h>
#include <level_zero/loader/ze_loader.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"
#include "iprof/markers.h"

static char **words;
static uint32_t *out;
static ze_kernel_handle_t spin, store;

static bool says(const char *word)
{
    for (char **each = words; *each; each++)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

static uint32_t count(void)
{
    return words[0] ? (uint32_t)atoi(words[0]) : 1;
}

static void *from_loader(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    check(function ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, name);
    return function;
}

static void *from_driver(const char *name)
{
    void *function = NULL;
    check(zeDriverGetExtensionFunctionAddress(driver, name, &function), name);
    return function;
}

/* The event of the scenes `immediate` and `regular`: "plain", "stamps", "ipc", "counter", "counter stamps" or
 * none. */

static ze_event_pool_handle_t pool;
static ze_event_handle_t event;

static void make_event(void)
{
    if (says("counter")) {
        counter_event_function *create = says("zex") ? from_driver("zexCounterBasedEventCreate2")
                                                     : from_loader("zeEventCounterBasedCreate");
        struct flags_description description = {
            COUNTER_DESCRIPTION, NULL, COUNTER_FLAGS_USUAL | (says("stamps") ? COUNTER_FLAG_STAMPS : 0)};
        CHECK(create(context, device, &description, &event));
    } else if (says("plain") || says("stamps") || says("ipc")) {
        pool = new_pool(says("stamps") ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP
                        : says("ipc")  ? ZE_EVENT_POOL_FLAG_IPC
                                       : 0);
        event = new_event(pool);
    }
}

static void destroy_event(void)
{
    if (event)
        CHECK(zeEventDestroy(event));
    if (pool)
        CHECK(zeEventPoolDestroy(pool));
}

/* Prints what the kernel stored, and with "stamps" how long it took, in nanoseconds. */
static void wait_and_tell(void)
{
    CHECK(zeEventHostSynchronize(event, FOR_EVER));
    printf("%u", *out);
    ze_kernel_timestamp_result_t stamps;
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
    if (says("stamps") && zeEventQueryKernelTimestamp(event, &stamps) == ZE_RESULT_SUCCESS) {
        CHECK(zeDeviceGetProperties(device, &properties));
        uint64_t ticks = (stamps.global.kernelEnd - stamps.global.kernelStart) &
                         (UINT64_MAX >> (64 - properties.kernelTimestampValidBits));
        printf(" %.0f", (double)ticks * 1e9 / (double)properties.timerResolution);
    }
    putchar('\n');
}

static void reset_on_device(ze_command_list_handle_t list)
{
    CHECK(zeCommandListAppendBarrier(list, NULL, 1, &event));
    CHECK(zeCommandListAppendEventReset(list, event));
}

/* COUNT launches of `spin`, perhaps "in-order". After each the event may be "host-reset", "device-reset",
 * "destroyed" or "awaited". */
static void immediate(void)
{
    ze_command_list_handle_t list =
        new_immediate_list(0, says("counter") || says("in-order") ? QUEUE_FLAG_IN_ORDER : 0);
    uint32_t length = (uint32_t)atoi(getenv("SPIN") ?: "100");
    make_event();
    for (uint32_t i = 0; i < count(); i++) {
        launch(list, spin, length + i, event);
        if (says("host-reset") || says("destroyed") || says("awaited"))
            wait_and_tell();
        if (says("host-reset"))
            CHECK(zeEventHostReset(event));
        if (says("device-reset"))
            reset_on_device(list);
        if (says("destroyed")) {
            destroy_event();
            make_event();
        }
    }
    if (says("exit"))
        exit(0);
    finish(list);
    if (says("kill"))
        raise(SIGKILL);
    destroy_event();
    CHECK(zeCommandListDestroy(list));
}

/* An event that holds commands back until the host has queued all that follows them. */

static ze_event_pool_handle_t gate_pool;
static ze_event_handle_t gate;

static void make_gate(void)
{
    gate = new_event(gate_pool = new_pool(0));
}

static void destroy_gate(void)
{
    CHECK(zeEventDestroy(gate));
    CHECK(zeEventPoolDestroy(gate_pool));
}

static void record_pair(ze_command_list_handle_t list)
{
    launch(list, store, 7, says("twice") ? event : NULL);
    if (says("twice"))
        reset_on_device(list);
    CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    launch(list, spin, 100, event);
    if (says("device-reset"))
        reset_on_device(list);
    CHECK(zeCommandListClose(list));
}

/* COUNT executions of a list with `store` and `spin`, which signals the event ("twice": both do). They are
 * queued back to back, unless each is "synchronized", or followed by a wait for the event and its
 * "host-reset". The list may be "rerecorded" each time, given "double" in each call, run "on-immediate", or
 * be "cloneable". */
static void regular(void)
{
    ze_command_queue_handle_t queue = new_queue(0);
    ze_command_list_handle_t list = new_regular_list(0, (says("cloneable") ? LIST_FLAG_CLONEABLE : 0) |
                                                            (says("counter") ? LIST_FLAG_IN_ORDER : 0));
    ze_command_list_handle_t runner = says("on-immediate") ? new_immediate_list(0, 0) : NULL;
    append_lists_function *append =
        runner ? from_driver("zeCommandListImmediateAppendCommandListsExp") : NULL;
    ze_command_list_handle_t both[] = {list, list};
    make_event();
    record_pair(list);
    for (uint32_t i = 0; i < count(); i++) {
        if (says("paused") && i == 1)
            iprof_pause();
        if (append)
            CHECK(append(runner, 1, both, NULL, 0, NULL));
        else
            CHECK(zeCommandQueueExecuteCommandLists(queue, says("double") ? 2 : 1, both, NULL));
        if (says("paused") && i == 1)
            iprof_resume();
        if (says("host-reset")) {
            wait_and_tell();
            CHECK(zeEventHostReset(event));
        }
        if (says("synchronized") || says("rerecorded"))
            CHECK(zeCommandQueueSynchronize(queue, FOR_EVER));
        if (says("rerecorded")) {
            CHECK(zeCommandListReset(list));
            record_pair(list);
        }
    }
    if (says("exit"))
        exit(0);
    if (runner) {
        finish(runner);
        CHECK(zeCommandListDestroy(runner));
    } else if (!says("host-reset")) {
        CHECK(zeCommandQueueSynchronize(queue, FOR_EVER));
    }
    destroy_event();
    CHECK(zeCommandListDestroy(list));
    CHECK(zeCommandQueueDestroy(queue));
}

/* COUNT executions of one copy of 1,000 bytes on the copy engine. Unless each is "synchronized", they are all
 * queued before the first can start. */
static void copy_engine(void)
{
    ze_command_queue_handle_t queue = new_queue(1);
    ze_command_list_handle_t list = new_regular_list(1, 0);
    void *buffer = new_memory(ZE_MEMORY_TYPE_DEVICE, 1000);
    make_gate();
    make_event();
    CHECK(zeCommandListAppendMemoryCopy(list, buffer, out, 1000, event, !says("synchronized"), &gate));
    CHECK(zeCommandListClose(list));
    for (uint32_t i = 0; i < count(); i++) {
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
        if (says("synchronized"))
            CHECK(zeCommandQueueSynchronize(queue, FOR_EVER));
    }
    CHECK(zeEventHostSignal(gate));
    CHECK(zeCommandQueueSynchronize(queue, FOR_EVER));
    destroy_event();
    destroy_gate();
    CHECK(zeCommandListDestroy(list));
    CHECK(zeCommandQueueDestroy(queue));
    CHECK(zeMemFree(context, buffer));
}

/* COUNT executions of a list with `store`, all queued before the first can start. They may take turns on
 * "two-queues", and before they start the program may "fork" a child that makes a call and exits. */
static void backlog(void)
{
    ze_command_queue_handle_t queues[] = {new_queue(0), new_queue(0)};
    ze_command_list_handle_t list = new_regular_list(0, 0);
    make_gate();
    CHECK(zeCommandListAppendBarrier(list, NULL, 1, &gate));
    launch(list, store, 0, NULL);
    CHECK(zeCommandListClose(list));
    for (uint32_t i = 0; i < count(); i++)
        CHECK(zeCommandQueueExecuteCommandLists(queues[says("two-queues") ? i % 2 : 0], 1, &list, NULL));
    if (says("fork") && fork() == 0)
        exit(zeDriverGet(&(uint32_t){0}, NULL) != ZE_RESULT_SUCCESS);
    wait(NULL);
    CHECK(zeEventHostSignal(gate));
    for (size_t i = 0; i < 2; i++) {
        CHECK(zeCommandQueueSynchronize(queues[i], FOR_EVER));
        CHECK(zeCommandQueueDestroy(queues[i]));
    }
    destroy_gate();
    CHECK(zeCommandListDestroy(list));
}

/* A copy in each direction, a region, a fill and two copies of an image. A "regular" list is executed COUNT
 * times. */
static void transfers(void)
{
    static char pageable[4096];
    ze_command_queue_handle_t queue = new_queue(0);
    ze_command_list_handle_t list = says("regular") ? new_regular_list(0, 0) : new_immediate_list(0, 0);
    char *local = new_memory(ZE_MEMORY_TYPE_DEVICE, 8192), *shared = new_memory(ZE_MEMORY_TYPE_SHARED, 2048);
    ze_copy_region_t region = {.width = 10, .height = 5, .depth = 1};
    ze_image_desc_t description = {.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                                   .type = ZE_IMAGE_TYPE_2D,
                                   .format = {.layout = ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8},
                                   .width = 16,
                                   .height = 8,
                                   .depth = 1};
    ze_image_handle_t image;
    CHECK(zeImageCreate(context, device, &description, &image));

    CHECK(zeCommandListAppendMemoryCopy(list, local + 64, pageable, 1000, NULL, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopy(list, out, local, 200, NULL, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopy(list, shared, local, 30, NULL, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopy(list, out, pageable, 4, NULL, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopyRegion(list, local, &region, 64, 512, out, &region, 64, 512, NULL, 0,
                                              NULL));
    CHECK(zeCommandListAppendMemoryFill(list, local, "x", 1, 4096, NULL, 0, NULL));
    CHECK(zeCommandListAppendImageCopyFromMemory(list, image, out, NULL, NULL, 0, NULL));
    CHECK(zeCommandListAppendImageCopyToMemory(list, local, image, (&(ze_image_region_t){0, 0, 0, 4, 2, 1}),
                                               NULL, 0, NULL));
    if (says("regular"))
        CHECK(zeCommandListClose(list));
    else
        finish(list);
    for (uint32_t i = 0; says("regular") && i < count(); i++)
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    CHECK(zeCommandQueueSynchronize(queue, FOR_EVER));

    CHECK(zeCommandListDestroy(list));
    CHECK(zeCommandQueueDestroy(queue));
    CHECK(zeImageDestroy(image));
    CHECK(zeMemFree(context, local));
    CHECK(zeMemFree(context, shared));
}

static void *launch_many(void *unused)
{
    ze_kernel_handle_t kernel = new_kernel("store", out);
    ze_command_list_handle_t list = new_immediate_list(0, 0);
    ze_event_pool_handle_t own_pool = new_pool(0);
    ze_event_handle_t own = new_event(own_pool);
    for (uint32_t i = 0; i < count(); i++) {
        launch(list, kernel, 0, i % 50 ? NULL : own);
        if (i % 50 == 0) {
            CHECK(zeEventHostSynchronize(own, FOR_EVER));
            CHECK(zeEventHostReset(own));
        }
    }
    finish(list);
    CHECK(zeEventDestroy(own));
    CHECK(zeEventPoolDestroy(own_pool));
    CHECK(zeCommandListDestroy(list));
    CHECK(zeKernelDestroy(kernel));
    return unused;
}

/* Four threads, each with COUNT launches of `store` on a list of its own. */
static void threads(void)
{
    pthread_t all[4];
    for (size_t i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, launch_many, NULL);
    for (size_t i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

/* Starts with zeInitDrivers, launches `spin` with its arguments in the call, and prints a pool's flags. */
static void newest(void)
{
    launch_function *launch_with_arguments = from_loader("zeCommandListAppendLaunchKernelWithArguments");
    pool_flags_function *get_flags = from_loader("zeEventPoolGetFlags");
    ze_command_list_handle_t list = new_immediate_list(0, 0);
    uint32_t n = 55;
    CHECK(launch_with_arguments(list, spin, (ze_group_count_t){2, 3, 4}, (struct sizes){5, 6, 7},
                                (void *[]){&out, &n}, NULL, NULL, 0, NULL));
    finish(list);
    ze_event_pool_flags_t flags;
    CHECK(get_flags(pool = new_pool(0), &flags));
    printf("stored %u, flags %u\n", *out, flags);
    destroy_event();
    CHECK(zeCommandListDestroy(list));
}

/* Pins 8,192 bytes through Intel's extension. With "unknown", also looks up a function that no driver has
 * yet. */
static void extension(void)
{
    static _Alignas(4096) char buffer[8192];
    import_function *import = from_driver("zexDriverImportExternalPointer");
    release_function *release = from_driver("zexDriverReleaseImportedPointer");
    CHECK(import(driver, buffer, sizeof buffer));
    CHECK(release(driver, buffer));
    if (says("unknown"))
        from_driver("zexDriverAppendTomorrow");
}

/* The event of a kernel that is still waiting to start is reset by another list. */
static void other_list(void)
{
    ze_command_list_handle_t first = new_immediate_list(0, 0), second = new_immediate_list(0, 0);
    make_gate();
    make_event();
    CHECK(zeCommandListAppendBarrier(first, NULL, 1, &gate));
    launch(first, spin, 100, event);
    reset_on_device(second);
    CHECK(zeEventHostSignal(gate));
    finish(second);
    finish(first);
    destroy_event();
    destroy_gate();
    CHECK(zeCommandListDestroy(first));
    CHECK(zeCommandListDestroy(second));
}

/* `store` is launched during the capture of a graph, and `spin` after it. If there is an event, a `spin` that
 * has yet to start at the capture signals it, and so does `store`. */
static void capture(void)
{
    ze_result_t (*begin)(ze_command_list_handle_t, void *) = from_driver("zeCommandListBeginGraphCaptureExp");
    ze_result_t (*end)(ze_command_list_handle_t, void **, void *) =
        from_driver("zeCommandListEndGraphCaptureExp");
    ze_command_list_handle_t list = new_immediate_list(0, says("counter") ? QUEUE_FLAG_IN_ORDER : 0);
    make_gate();
    make_event();
    CHECK(zeCommandListAppendBarrier(list, NULL, 1, &gate));
    if (event)
        launch(list, spin, 1, event);
    CHECK(begin(list, NULL));
    launch(list, store, 1, event);
    CHECK(end(list, &(void *){NULL}, NULL));
    launch(list, spin, 1, NULL);
    CHECK(zeEventHostSignal(gate));
    finish(list);
    destroy_event();
    destroy_gate();
    CHECK(zeCommandListDestroy(list));
}

static void record_launch_and_fill(ze_command_list_handle_t list)
{
    launch(list, spin, 1, NULL);
    CHECK(zeCommandListAppendMemoryFill(list, out, "x", 1, 100, NULL, 0, NULL));
    CHECK(zeCommandListClose(list));
}

/* Executes a list of `spin` and a fill of 100 bytes once, and its clone COUNT times. The specification
 * asks for a list that is "cloneable". */
static void clones(void)
{
    clone_function *create_clone = from_loader("zeCommandListCreateCloneExp");
    ze_command_queue_handle_t queue = new_queue(0);
    ze_command_list_handle_t list = new_regular_list(0, says("cloneable") ? LIST_FLAG_CLONEABLE : 0), clone;
    record_launch_and_fill(list);
    CHECK(create_clone(list, &clone));
    for (uint32_t i = 0; i <= count(); i++)
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, i ? &clone : &list, NULL));
    CHECK(zeCommandQueueSynchronize(queue, FOR_EVER));
    CHECK(zeCommandListDestroy(clone));
    CHECK(zeCommandListDestroy(list));
    CHECK(zeCommandQueueDestroy(queue));
}

static ze_command_list_handle_t drivers_handle(ze_command_list_handle_t list)
{
    void *own;
    CHECK(zelLoaderTranslateHandle(ZEL_HANDLE_COMMAND_LIST, list, &own));
    return own;
}

/* Calls an extension with the driver's own handles, as SYCL's runtime does. They are not the loader's where
 * that serves several drivers. The extension executes a list of `spin` and a fill, or with "fill" appends a
 * fill. */
static void translated(void)
{
    append_lists_function *append = from_driver("zeCommandListImmediateAppendCommandListsExp");
    fill_function *fill = from_driver("zexCommandListAppendMemoryFillWithParameters");
    ze_command_list_handle_t runner = new_immediate_list(0, 0), list = new_regular_list(0, 0);
    record_launch_and_fill(list);
    if (says("fill"))
        CHECK(fill(drivers_handle(runner), out, "x", 1, 100, NULL, NULL, 0, NULL));
    else
        CHECK(append(drivers_handle(runner), 1, (ze_command_list_handle_t[]){drivers_handle(list)}, NULL, 0,
                     NULL));
    finish(runner);
    CHECK(zeCommandListDestroy(list));
    CHECK(zeCommandListDestroy(runner));
}

/* A launch and an execution that fail, and then succeed. */
static void failures(void)
{
    ze_command_queue_handle_t queue = new_queue(0);
    ze_command_list_handle_t list = new_regular_list(0, 0);
    printf("%#x\n", zeCommandListAppendLaunchKernel(list, spin, NULL, NULL, 0, NULL));
    launch(list, spin, 1, NULL);
    printf("%#x\n", zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    launch(list, store, 1, NULL);
    CHECK(zeCommandListClose(list));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    CHECK(zeCommandQueueSynchronize(queue, FOR_EVER));
    CHECK(zeCommandListDestroy(list));
    CHECK(zeCommandQueueDestroy(queue));
}

/* Builds its module again and again, and leaks an allocation for each launch. */
static void wasteful(void)
{
    ze_command_list_handle_t list = new_immediate_list(0, 0);
    for (uint32_t i = 0; i < count(); i++) {
        CHECK(zeModuleDestroy(new_module()));
        new_memory(ZE_MEMORY_TYPE_DEVICE, 1 << 20);
        launch(list, store, i, NULL);
    }
    finish(list);
    CHECK(zeCommandListDestroy(list));
}

static void name(void)
{
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_driver_properties_t of_driver = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    CHECK(zeDeviceGetProperties(device, &properties));
    CHECK(zeDriverGetProperties(driver, &of_driver));
    printf("%s, driver %#x\n", properties.name, of_driver.driverVersion);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"immediate", immediate},   {"regular", regular},   {"copy-engine", copy_engine},
                  {"transfers", transfers},   {"threads", threads},   {"newest", newest},
                  {"extension", extension},   {"failures", failures}, {"wasteful", wasteful},
                  {"other-list", other_list}, {"capture", capture},   {"name", name},
                  {"backlog", backlog},       {"clones", clones},     {"translated", translated}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) != 0)
            continue;
        words = argv + 2;
        if (scenes[i].run == newest) {
            init_drivers_function *init = from_loader("zeInitDrivers");
            CHECK(init(&(uint32_t){1}, &driver, (&(struct flags_description){INIT_DESCRIPTION, NULL, 1})));
        }
        open_device();
        out = new_memory(ZE_MEMORY_TYPE_HOST, 4096);
        *out = 0;
        spin = new_kernel("spin", out);
        store = new_kernel("store", out);
        scenes[i].run();
        CHECK(zeKernelDestroy(spin));
        CHECK(zeKernelDestroy(store));
        CHECK(zeMemFree(context, out));
        close_device();
        return 0;
    }
    fputs("ze-app: no such scene\n", stderr);
    return 2;
}
