/* The places where code that is not the user's lives. To teach iprof-c another, add a pattern here. */
#include "model/frame_owner.h"

#include <fnmatch.h>
#include <string.h>

/* A pattern without a slash is for the file's name alone, and one with a slash for its whole path. */

static const char *const interpreter_modules[] = {
    "python",         "python[23]", "python[23].[0-9]", "python3.[0-9][0-9]", "python3.[0-9][0-9][dt]",
    "libpython[23]*", NULL};

static const char *const glue_modules[] = {"libc.so*",   "libc-2.*",       "ld-*.so*",      "libpthread[.-]*",
                                           "libm.so*",   "libm-2.*",       "libstdc++.so*", "libc++.so*",
                                           "libgcc_s.*", "libgomp[.-]*",   "libiomp5*",     "libffi[.-]*",
                                           "_ctypes.*",  "_cffi_backend*", "libgfortran*",  "[[]*",
                                           NULL};

/* What runs on the tracer's behalf if a back end has called it. The core is among these, since it also stands
 * in for functions such as system(), whose time is the program's. */
static const char *const tracer_helpers[] = {"libiprof-core.so", "liblttng-ust*", "libunwind[.-]*",
                                             "libiprfc-*",       "lib[at]san.*",  NULL};
static const char *const tracer_modules[] = {"libiprof-*", NULL};

/* Besides Python's "<name>". */
static const char *const generated_files[] = {"*.cudafe1.*",         "tmpxft_*",
                                              "*/torchinductor_*/*", "*/.triton/*",
                                              "__triton_launcher.*", "__autograph_generated_file*",
                                              "iprof_markers.py",    NULL};

/* What a person typed, although Python has no file for it. */
static const char *const typed_files[] = {"<stdin>", "<stdin-*>", "<python-input-*>", "<ipython-input-*>",
                                          NULL};

/* For sources and modules alike. */
static const char *const library_paths[] = {"/usr/include/*",
                                            "/usr/local/include/*",
                                            "/usr/lib/*",
                                            "/usr/lib64/*",
                                            "/usr/libexec/*",
                                            "/usr/local/lib/*",
                                            "/usr/local/lib64/*",
                                            "/usr/bin/*",
                                            "/usr/share/*",
                                            "/lib/*",
                                            "/lib64/*",
                                            "/usr/local/cuda*",
                                            "/usr/local/nvidia/*",
                                            "/opt/rocm*",
                                            "/opt/nvidia/*",
                                            "/opt/intel/*",
                                            "/opt/cray/*",
                                            "*/include/c++/*",
                                            "*/lib/gcc/*",
                                            "*/lib/clang/*",
                                            "*/site-packages/*",
                                            "*/dist-packages/*",
                                            "*/lib/python3.*/*",
                                            "*/lib64/python3.*/*",
                                            "*/_deps/*-src/*",
                                            NULL};

static bool matches(const char *path, const char *const *patterns)
{
    const char *slash = strrchr(path, '/');
    for (; *path && *patterns; patterns++)
        if (fnmatch(*patterns, slash && !strchr(*patterns, '/') ? slash + 1 : path, 0) == 0)
            return true;
    return false;
}

/* A pattern of the user's may also be a folder, and need not begin at the root. */
static bool is_skipped(const char *path, char *const *patterns)
{
    for (; *path && *patterns; patterns++) {
        const char *pattern = *patterns + (g_str_has_prefix(*patterns, "./") ? 2 : 0);
        g_autofree char *trimmed = g_strndup(pattern, strlen(pattern) - g_str_has_suffix(pattern, "/"));
        for (const char *rest = path; rest; rest = strchr(rest, '/'), rest = rest ? rest + 1 : NULL)
            if (*trimmed && fnmatch(trimmed, rest, FNM_LEADING_DIR) == 0)
                return true;
    }
    return false;
}

enum frame_owner frame_owner_of(const struct stack_frame *frame, bool packaged, char *const *skipped)
{
    if (frame->runtime)
        return OWNER_RUNTIME;
    if (matches(frame->module, interpreter_modules))
        return OWNER_INTERPRETER;
    bool is_unknown = !*frame->module && !*frame->file;
    bool has_no_file = frame->python && frame->file[0] == '<' && !matches(frame->file, typed_files);
    if (is_unknown || has_no_file || strcmp(frame->function, "_start") == 0 ||
        matches(frame->module, glue_modules) || matches(frame->module, generated_files) ||
        matches(frame->file, generated_files) || is_skipped(frame->file, skipped) ||
        is_skipped(frame->module, skipped))
        return OWNER_GLUE;
    return packaged || matches(frame->file, library_paths) || matches(frame->module, library_paths)
               ? OWNER_LIBRARY
               : OWNER_USER;
}

bool stack_is_in_tracer(const struct stack *stack)
{
    for (const struct stack_frame *frame = stack->frames; frame < stack->frames + stack->count; frame++)
        if (!matches(frame->module, glue_modules) && !matches(frame->module, tracer_helpers))
            return matches(frame->module, tracer_modules);
    return false;
}
