#include "cli/option_table.h"

#include <stddef.h>

const char *const option_group_titles[GROUP_COUNT] = {
    [GROUP_ACTION] = "Instead of recording",
    [GROUP_RECORDING] = "Recording",
    [GROUP_SELECTING] = "Recording or reporting",
    [GROUP_REPORTING] = "Reporting",
    [GROUP_GENERAL] = "General",
};

const struct option_example option_examples[] = {
    {"iprof-c ./app --size 100", "print a tally, and leave trace.json for Perfetto"},
    {"iprof-c --no-timeline ./app", "totals only, for a run of any length"},
    {"iprof-c -t ./app", "list every call with its arguments"},
    {"iprof-c -r -k", "report on the newest run again, by launch geometry"},
    {"mpirun -n 8 iprof-c ./app", "one report and one timeline for a whole job"},
    {0},
};

/* clang-format off */
const struct option_info option_table[] = {
    {"replay", 'r', GROUP_ACTION, TYPE_SWITCH, "[RUN]", "report on a run (default: the newest in ./iprof-c-runs)",
     "The run may still be in progress. Its trace is never changed, and a timeline is written only with -l."},
    {"diff", 0, GROUP_ACTION, TYPE_SWITCH, "RUN_A RUN_B", "compare two runs"},
    {"pause", 0, GROUP_ACTION, TYPE_SWITCH, "RUN", "switch recording off in a run that is in progress"},
    {"resume", 0, GROUP_ACTION, TYPE_SWITCH, "RUN", "switch it on"},
    {"doctor", 0, GROUP_ACTION, TYPE_SWITCH, NULL, "say what can be traced here, and how to mend the rest"},
    {"list-counters", 0, GROUP_ACTION, TYPE_SWITCH, NULL, "name the hardware counters and derived metrics"},

    {"backends", 'b', GROUP_RECORDING, TYPE_TEXT, "LIST", "of hip,hsa,cl,roctx,omp (default: all that are built)",
     "The form NAME:LEVEL is accepted. Device timing does not depend on hsa being listed."},
    {"tracing-mode", 'm', GROUP_RECORDING, TYPE_CHOICE, "MODE", "minimal, default or full",
     "minimal keeps only calls that launch, copy, allocate, build or wait. "
     "full adds HSA's signal and queue-index atomics.",
     .choices = "default full minimal"},
    {"args", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "record every argument and result"},
    {"max-string-size", 0, GROUP_RECORDING, TYPE_INTEGER, "N", "bytes that --args keeps of a string",
     "Build options and sources are often longer than the default.", "256", .minimum = 1},
    {"stacks", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "record call stacks of launches, copies, allocations, waits"},
    {"sample", 's', GROUP_RECORDING, TYPE_SWITCH, NULL, "sample CPU time, memory, and GPU load and power",
     "The samples, 20 a second, are counter tracks of the timeline."},
    {"no-profile", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "no device timing"},
    {"no-timeline", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "totals only: a trace of constant size, no trace.json"},
    {"budget", 0, GROUP_RECORDING, TYPE_SIZE, "SIZE", "per-call detail kept per host",
     "After that only totals are kept, and the tally stays exact.", "1G"},
    {"start-paused", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "record only after --resume, or when the program asks",
     "The program asks with roctxProfilerResume or hipProfilerStart."},
    {"delay", 0, GROUP_RECORDING, TYPE_REAL, "S", "start recording after S seconds"},
    {"duration", 0, GROUP_RECORDING, TYPE_REAL, "S", "stop recording S seconds after that"},
    {"grace", 0, GROUP_RECORDING, TYPE_REAL, "S", "wait for children that outlive the program",
     "After that the report counts what they did so far, and they run on untraced.", "2"},
    {"trace-output", 0, GROUP_RECORDING, TYPE_OUTPUT, "DIR", "the run directory (default: a new one in ./iprof-c-runs)",
     "It must not exist yet, or be empty, or belong to the same job."},
    {"traced-ranks", 0, GROUP_RECORDING, TYPE_RANKS, "LIST", "ranks that keep per-call detail, such as 0,4-7",
     "The other ranks keep totals, so the tally still covers the whole job."},
    {"job-wait", 0, GROUP_RECORDING, TYPE_REAL, "S", "wait for ranks that give no sign of life",
     "After that the job's report is printed, and names them as missing.", "10"},
    {"no-analysis", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "record only; report later with -r"},
    {"page-faults", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "the driver's page faults, migrations and queue evictions"},
    {"pc-sampling", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "GPU program counters (experimental: not run on hardware)"},
    {"pc-interval", 0, GROUP_RECORDING, TYPE_INTEGER, "US", "microseconds between those samples",
     "The nearest that the driver offers is taken.", "500", .minimum = 1},
    {"counters", 0, GROUP_RECORDING, TYPE_TEXT, "LIST", "counters per kernel (experimental: not run on hardware)",
     "Kernels then run one at a time. If the counters need several passes, the program is run once for each."},

    {"include", 0, GROUP_SELECTING, TYPE_TEXTS, "GLOB", "only these functions and kernels; repeatable"},
    {"exclude", 0, GROUP_SELECTING, TYPE_TEXTS, "GLOB", "all but these; repeatable"},
    {"metrics", 0, GROUP_SELECTING, TYPE_INPUT, "FILE", "more definitions of counters and derived metrics"},

    {"analysis-output", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "where the report goes; - is standard output",
     "The default is standard error when recording, so that the program's output stays its own, "
     "and standard output otherwise."},
    {"json", 'j', GROUP_REPORTING, TYPE_SWITCH, NULL, "the report as JSON"},
    {"trace", 't', GROUP_REPORTING, TYPE_SWITCH, NULL, "one line per call instead of the tally; implies --args"},
    {"extended", 'e', GROUP_REPORTING, TYPE_SWITCH, NULL, "rows per host, process, thread and device"},
    {"kernel-verbose", 'k', GROUP_REPORTING, TYPE_SWITCH, NULL, "kernel rows per launch geometry, with registers and LDS"},
    {"all-rows", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "leave no row out of a long table"},
    {"breakdown", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "the long form of where the time went"},
    {"basenames", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "kernel names without parameters and template arguments"},
    {"max-name-size", 0, GROUP_REPORTING, TYPE_INTEGER, "N", "cut names at N characters; -1: never",
     "The default fits the terminal, or else is 80.", .minimum = -1},
    {"range", 0, GROUP_REPORTING, TYPE_TEXT, "NAME", "only what was done inside marker ranges of that name"},
    {"per-xcc", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "counters and PC samples per XCC"},
    {"per-dispatch", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "counters also for each dispatch"},
    {"metadata", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "the command, hosts, runtime versions and devices"},
    {"timeline", 'l', GROUP_REPORTING, TYPE_TIMELINE, "[PATH]", "write the timeline: .json, .json.gz or .pftrace",
     "The next word is PATH only if it ends in one of these, which selects the format. "
     "Without PATH it is trace.json in the run directory."},
    {"max-slices", 0, GROUP_REPORTING, TYPE_INTEGER, "N", "merge short slices beyond N (default 1000000; 0: never)"},
    {"sqlite", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "export an SQLite database"},
    {"csv", 0, GROUP_REPORTING, TYPE_OUTPUT, "DIR", "export CSV files, as rocprofv3 names them"},
    {"results", 0, GROUP_REPORTING, TYPE_OUTPUT, "FILE.csv", "export rocprof's files: FILE.csv, FILE.stats.csv, ..."},
    {"results-parts", 0, GROUP_REPORTING, TYPE_TEXT, "LIST", "only these of kernels,timestamps,stats,hip,hsa"},
    {"results-filter", 0, GROUP_REPORTING, TYPE_TEXTS, "TEST", "only kernel=TEXT, gpu=N or range=A:B; repeatable"},
    {"folded", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "export folded stacks, for flame graphs"},
    {"roofline", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "write a roofline plot as SVG",
     "When recording, it adds the counters that it needs."},
    {"fail-over", 0, GROUP_REPORTING, TYPE_REAL, "PERCENT", "with --diff: exit 1 if wall or device time grew by more"},

    {"rocprof", 0, GROUP_GENERAL, TYPE_SWITCH, NULL, "as the first word: take rocprof's options, write its files",
     "iprof-c --rocprof -h lists them. A link to iprof-c that is named rocprof does the same."},
    {"help", 'h', GROUP_GENERAL, TYPE_SWITCH, NULL, "show the options"},
    {"version", 'v', GROUP_GENERAL, TYPE_SWITCH, NULL, "show the version"},
    {"debug", 0, GROUP_GENERAL, TYPE_SWITCH, NULL, "show each step with its time, and LTTng's messages"},
    {0},
};
/* clang-format on */
