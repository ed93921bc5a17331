/* Recognises the program's MPI, and asks it for the sizes of types. */
#include "abi.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "core/link/linker.h"
#include "core/record/definitions.h"

#define MAX_VERSION_BYTES 8192 /* MPI_MAX_LIBRARY_VERSION_STRING, in the MPI that has the largest */

struct mpi_abi mpi;
_Atomic enum abi_state abi_state;
_Atomic uint64_t type_cache[1 << TYPE_CACHE_BITS];

#define HANDLE(value) ((mpi_handle)(value))
#define ADDRESS(value) ((const void *)(value))

static const struct mpi_abi mpich = {
    .handle_bytes = 4,
    .status_bytes = 20,
    .source_offset = 8,
    .world = HANDLE(0x44000000),
    .comm_null = HANDLE(0x04000000),
    .byte = HANDLE(0x4c00010d),
    .in_place = ADDRESS(-1),
    .status_ignore = ADDRESS(1),
    .proc_null = -1,
    .root = -3,
    .cartesian = 2,
    .graph = 1,
    .predefined_types = {{0x4c000000, 0x50000000}},
};
static const struct mpi_abi standard = {
    .handle_bytes = 8,
    .status_bytes = 32,
    .world = HANDLE(0x101),
    .comm_null = HANDLE(0x100),
    .byte = HANDLE(0x247),
    .in_place = ADDRESS(1),
    .proc_null = -3,
    .root = -4,
    .cartesian = 211,
    .graph = 212,
    .predefined_types = {{0x200, 0x400}},
};
static const struct mpi_abi open_mpi = {
    .handle_bytes = 8,
    .status_bytes = 24,
    .in_place = ADDRESS(1),
    .proc_null = -2,
    .root = -4,
    .cartesian = 1,
    .graph = 2,
};

/* A C program holds its own copies of Open MPI's objects, and the library then uses those. */
static mpi_handle open_mpi_object(const struct module *library, const char *name)
{
    void *global = linker_symbol(RTLD_DEFAULT, name);
    return global ? global : linker_symbol_in(library, name);
}

static bool has_mpich_abi(const char *version)
{
    return strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel(R) MPI");
}

static bool recognise(const struct module *library, struct mpi_abi *found)
{
    static char version[MAX_VERSION_BYTES];
    int (*get_version)(char *, int *) = linker_symbol_in(library, "PMPI_Get_library_version");
    int (*get_abi)(int *, int *) = linker_symbol_in(library, "PMPI_Abi_get_version");
    int length, major = 0, minor;
    if (!get_version || get_version(version, &length) != 0)
        return false;
    version[strcspn(version, ",\n")] = '\0';
    DEFINE(property, .key = "runtime.mpi", .value = version);

    if (get_abi && get_abi(&major, &minor) == 0 && major > 0) {
        *found = standard;
        return major == 1;
    }
    if (linker_symbol_in(library, "ompi_mpi_comm_world")) {
        *found = open_mpi;
        found->world = open_mpi_object(library, "ompi_mpi_comm_world");
        found->comm_null = open_mpi_object(library, "ompi_mpi_comm_null");
        found->byte = open_mpi_object(library, "ompi_mpi_byte");
        /* Its predefined types are variables, and all others come from malloc(). */
        struct module program;
        found->predefined_types[0] = (struct handle_range){library->start, library->end};
        if (module_at((void *)getauxval(AT_ENTRY), &program))
            found->predefined_types[1] = (struct handle_range){program.start, program.end};
        return found->comm_null && found->byte;
    }
    *found = mpich;
    return has_mpich_abi(version);
}

static bool find_questions(const struct module *library, struct mpi_abi *found)
{
    bool has_all = true;
#define FIND(name, parameters) has_all &= (found->name = linker_symbol_in(library, "PMPI_" #name)) != NULL;
    MPI_QUESTIONS(FIND)
    return has_all;
}

bool abi_find(void)
{
    /* MPI is started by one thread, before any other may call it. */
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_taken))
        return false;
    struct guest guest = linker_enter();
    struct module library;
    if (!module_of_api(THIS_API, 0, &library)) {
        define_warning(IPROF_LOSS_NONE,
                       "the program's MPI functions are in no MPI library that iprof-c knows: they "
                       "are counted and timed, without bytes");
        abi_state = ABI_UNKNOWN;
    } else if (recognise(&library, &mpi) && find_questions(&library, &mpi)) {
        abi_state = ABI_KNOWN;
    } else {
        define_warning(IPROF_LOSS_TOTALS,
                       "%s is an MPI whose handles iprof-c cannot read: its calls are counted and "
                       "timed, without bytes",
                       library.path);
        abi_state = ABI_UNKNOWN;
    }
    linker_leave(guest);
    return abi_state == ABI_KNOWN;
}

uint64_t abi_ask_type_size(mpi_handle type)
{
    struct guest guest = guest_enter();
    int64_t size;
    bool has_size = mpi.Type_size_x(type, &size) == 0 && size > 0;
    guest_leave(guest);
    if (!has_size)
        return 0;
    uint64_t key = handle_key(type);
    for (size_t i = 0; i < sizeof mpi.predefined_types / sizeof *mpi.predefined_types; i++)
        if (key >= mpi.predefined_types[i].start && key < mpi.predefined_types[i].end &&
            size >> TYPE_SIZE_BITS == 0)
            atomic_store_explicit(type_cache_entry(key), key << TYPE_SIZE_BITS | (uint64_t)size,
                                  memory_order_relaxed);
    return (uint64_t)size;
}
