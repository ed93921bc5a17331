/* Loads AMD's comgr library in a child process, and has it disassemble the sampled instructions. */
#include "amd/disassembler.h"

#include <dlfcn.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/proc.h"

#define TIMEOUT_NS (60 * UINT64_C(1000000000))

/* From amd_comgr.h, which the build need not have. 0 is success. */
struct comgr {
    int (*create)(const char *isa, uint64_t (*read)(uint64_t from, char *to, uint64_t bytes, void *data),
                  void (*print)(const char *text, void *data), void (*annotate)(uint64_t address, void *data),
                  uint64_t *info);
    int (*disassemble)(uint64_t info, uint64_t address, void *data, uint64_t *bytes);
};

static uint64_t read_code(uint64_t from, char *to, uint64_t bytes, void *data)
{
    const struct machine_code *code = data;
    uint64_t offset = from - code->address;
    if (offset >= code->count)
        return 0;
    bytes = MIN(bytes, code->count - offset);
    memcpy(to, code->bytes + offset, bytes);
    return bytes;
}

static void take_text(const char *text, void *data)
{
    struct machine_code *code = data;
    g_strlcpy(code->text, text, sizeof code->text);
    g_strstrip(g_strdelimit(code->text, "\t", ' '));
}

static void ignore_address(uint64_t address, void *data)
{
    (void)address, (void)data;
}

/* False if some instructions are left undecoded, as when the library is older than the GPU. */
static bool use_library(const char *path, struct machine_code *codes, size_t count)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    struct comgr comgr = {dlsym(library, "amd_comgr_create_disassembly_info"),
                          dlsym(library, "amd_comgr_disassemble_instruction")};
    const char *architecture = NULL;
    uint64_t info = 0, bytes;
    for (struct machine_code *code = codes; code < codes + count; code++) {
        if (!code->count)
            continue;
        if (g_strcmp0(architecture, code->architecture) != 0) {
            g_autofree char *isa = g_strconcat("amdgcn-amd-amdhsa--", code->architecture, NULL);
            architecture = code->architecture;
            if (!comgr.create || !comgr.disassemble ||
                comgr.create(isa, read_code, take_text, ignore_address, &info) != 0)
                return false;
        }
        comgr.disassemble(info, code->address, code, &bytes);
    }
    return true;
}

/* Each comgr holds a copy of LLVM, and two in one process conflict, so each library is tried in its own. */
static bool try_library(const char *dir, const char *name, struct machine_code *codes, size_t count)
{
    g_autofree char *path = dir ? g_build_filename(dir, name, NULL) : g_strdup(name);
    if (dir && access(path, F_OK) != 0)
        return false;
    pid_t helper = proc_fork("iprof-comgr", true);
    if (helper == 0) {
        proc_silence(STDOUT_FILENO);
        proc_silence(STDERR_FILENO);
        _exit(!use_library(path, codes, count));
    }
    return helper > 0 && proc_wait(helper, TIMEOUT_NS);
}

void disassemble(struct machine_code *codes, size_t count, const char *runtime)
{
    static const char *const names[] = {"libamd_comgr.so.3", "libamd_comgr.so.2"};
    size_t bytes = count * sizeof *codes;
    struct machine_code *shared =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    memcpy(shared, codes, bytes);
    g_autofree char *beside = runtime && *runtime == '/' ? g_path_get_dirname(runtime) : NULL;
    const char *root = g_getenv("ROCM_PATH");
    g_autofree char *rocm = g_build_filename(root && *root ? root : "/opt/rocm", "lib", NULL);
    const char *const dirs[] = {beside, rocm, NULL};
    bool is_done = false;
    for (size_t i = beside ? 0 : 1; i < G_N_ELEMENTS(dirs); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(names) && !is_done; j++)
            is_done = try_library(dirs[i], names[j], shared, count);
    for (size_t i = 0; i < count; i++)
        memcpy(codes[i].text, shared[i].text, sizeof codes[i].text - 1);
    munmap(shared, bytes);
}
