/* The table of iprof-c's options. */
#include "cli/option_table.h"

#include <stddef.h>

const struct option_example option_examples[] = {
    {"iprof-c ./app --size 100", "print a tally; leave trace.json for Perfetto"},
    {"iprof-c --no-timeline ./app", "totals only, for a run of any length"},
    {"iprof-c -t ./app", "list every call with its arguments"},
    {"iprof-c -r -k", "report on the newest run, by launch geometry"},
    {"mpirun -n 8 iprof-c ./app", "one report and one timeline for a whole job"},
    {0},
};

/* clang-format off */
const struct option_info option_table[] = {
    {"replay", 'r', GROUP_ACTION, TYPE_SWITCH, "[RUN]", "report on a run again (default: the newest)",
     "The run may still be in progress. Its trace is never changed, and a timeline is written only with -l.",
     .heading = "Instead of recording"},
    {"diff", 0, GROUP_ACTION, TYPE_SWITCH, "RUN_A RUN_B", "compare two runs",
     "Without --range or a window it reads only the totals. The exit status is 125 if a run cannot be read."},
    {"runs", 0, GROUP_ACTION, TYPE_SWITCH, "[DIR]", "list the runs in ./iprof-c-runs, or in DIR",
     "A run without a traced call or a warning is not kept, except in a job or with --trace-output, -l or "
     "--sample."},
    {"pause", 0, GROUP_ACTION, TYPE_SWITCH, "RUN", "switch recording off in a run that is in progress"},
    {"resume", 0, GROUP_ACTION, TYPE_SWITCH, "RUN", "switch it on"},
    {"doctor", 0, GROUP_ACTION, TYPE_SWITCH, NULL, "say what can be traced here, and what to mend"},

    {"backends", 'b', GROUP_RECORDING, TYPE_TEXT, "LIST", "APIs, such as hip,cuda,cl,mpi (default: all built)",
     "The names are hip, hsa, cl, cuda, cudart, ze, mpi, nccl, roctx, nvtx, omp and kokkos. "
     "The form NAME:LEVEL is accepted. Device timing does not depend on hsa being listed.",
     .heading = "What to record"},
    {"tracing-mode", 'm', GROUP_RECORDING, TYPE_CHOICE, "MODE", "minimal, default or full",
     "minimal keeps only calls that launch, copy, allocate, build or wait. "
     "full adds HSA's signal and queue-index atomics, and CUDA's most frequent queries.",
     .choices = "default full minimal"},
    {"include", 0, GROUP_SELECTING, TYPE_TEXTS, "GLOB", "only these functions and kernels; repeatable",
     "When recording, what is left out is in no report of the run. Markers are never filtered. A C++ kernel, and "
     "any that only -r hides, still counts in the device time of ranges and call sites."},
    {"exclude", 0, GROUP_SELECTING, TYPE_TEXTS, "GLOB", "all but these; repeatable"},
    {"args", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "record every argument and result"},
    {"max-string-size", 0, GROUP_RECORDING, TYPE_INTEGER, "N", "bytes that --args keeps of a string",
     "Build options and sources are often longer than the default. "
     "The most is a sixteenth of an LTTng sub-buffer, and at most 65,535 bytes.", "256", .minimum = 1},
    {"stacks", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "charge host and device time to lines of source",
     "It records the call stacks of launches, copies, allocations, builds and waits, in native code and Python."},
    {"cpu", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "sample where native code and Python spend CPU time",
     "The report gains a table of functions, and names those that the devices waited for."},
    {"cpu-rate", 0, GROUP_RECORDING, TYPE_INTEGER, "HZ", "samples for each second of CPU time", "At most 10,000.", "199",
     .minimum = 1},
    {"sample", 's', GROUP_RECORDING, TYPE_SWITCH, NULL, "sample CPU time, memory, and GPU load and power",
     "The samples, 20 a second, are counter tracks of the timeline. They include page faults and context switches, "
     "and count against --budget."},
    {"sample-kernels", 0, GROUP_RECORDING, TYPE_REAL, "PERCENT", "time only that share of the device's work",
     "Every call is still recorded and every launch counted. Operations are timed in windows of 10 ms, and the time "
     "of the others is estimated for each kernel, with an error bound. For programs that launch so many short "
     "kernels that timing each slows them down."},
    {"no-profile", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "no device timing"},
    {"profile", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "device timing for every API, Level Zero too",
     "It undoes --no-profile. Level Zero's kernels and copies are timed only with it."},

    {"start-paused", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "record only after --resume, or when the program asks",
     "The program asks with iprof_resume, roctxProfilerResume, hipProfilerStart or cudaProfilerStart.",
     .heading = "When, and how much"},
    {"delay", 0, GROUP_RECORDING, TYPE_REAL, "S", "start recording after S seconds"},
    {"duration", 0, GROUP_RECORDING, TYPE_REAL, "S", "stop recording S seconds after that"},
    {"grace", 0, GROUP_RECORDING, TYPE_REAL, "S", "wait for children that outlive the program",
     "After that the report counts what they did so far, and they run on untraced.", "2"},
    {"budget", 0, GROUP_RECORDING, TYPE_SIZE, "SIZE", "per-call detail kept per host",
     "After that only totals are kept, and the tally stays exact.", "1G"},
    {"no-timeline", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "totals only: a trace of constant size, no trace.json",
     "It cannot go with -l, -t, --args, --sample, --range or --breakdown."},
    {"trace-output", 0, GROUP_RECORDING, TYPE_OUTPUT, "DIR", "the run directory (default: new, in ./iprof-c-runs)",
     "It must not exist yet, or be empty, or belong to the same job."},
    {"no-analysis", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "record only; report later with -r",
     "As in iprof, a later --analysis undoes it."},

    {"traced-ranks", 0, GROUP_RECORDING, TYPE_RANKS, "LIST", "ranks that keep per-call detail, such as 0,4-7",
     "The other ranks keep totals, so the tally still covers the whole job. -1 means all ranks.",
     .heading = "Parallel jobs"},
    {"job-wait", 0, GROUP_RECORDING, TYPE_REAL, "S", "wait for ranks that give no sign of life",
     "After that the job's report is printed, and names them as missing. If the launcher gives no size, the report "
     "comes when ranks 0 to N have ended, and no sooner than a tenth of this after the start.", "10"},

    {"analysis-output", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "where the report goes; - is standard output",
     "The default is standard error when recording, so that the program's output stays its own, "
     "and standard output otherwise.",
     .heading = "The report"},
    {"json", 'j', GROUP_REPORTING, TYPE_SWITCH, NULL, "the report as JSON"},
    {"trace", 't', GROUP_REPORTING, TYPE_SWITCH, NULL, "list every call instead of the tally; implies --args"},
    {"extended", 'e', GROUP_REPORTING, TYPE_SWITCH, NULL, "rows per host, process, thread and device"},
    {"kernel-verbose", 'k', GROUP_REPORTING, TYPE_SWITCH, NULL, "kernel rows per launch geometry, with registers and LDS"},
    {"all-rows", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "leave no row out of a long table"},
    {"breakdown", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "the long form of where the time went",
     "It adds the longest gaps, the time from launch to start, and the bandwidth."},
    {"metadata", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "the command, hosts, runtime versions and devices"},
    {"basenames", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "kernel names without parameters and template arguments"},
    {"max-name-size", 0, GROUP_REPORTING, TYPE_INTEGER, "N", "cut names at N characters; -1: never",
     "The default fits the terminal, or else is 80.", .minimum = -1},
    {"skip-frames", 0, GROUP_REPORTING, TYPE_TEXTS, "GLOB", "files or libraries that are not your own code; repeatable",
     "Call sites and the causes of idle time then name their callers. GLOB is a name, a path or a folder."},
    {"range", 0, GROUP_REPORTING, TYPE_TEXT, "NAME", "only what was done in marker ranges of that name"},
    {"from", 0, GROUP_REPORTING, TYPE_MOMENT, "T", "only from T seconds, or from first-kernel",
     "A call or operation that crosses an edge of the window counts with the part of its time that is inside.",
     .choices = "first-kernel"},
    {"to", 0, GROUP_REPORTING, TYPE_MOMENT, "T", "only until T seconds, or until last-kernel",
     .choices = "last-kernel"},

    {"against", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "--diff A1 A2... --against B1 B2...: tell change from noise",
     "The runs before it are the baseline. The means of the two sets are compared.",
     .heading = "Comparing runs"},
    {"fail-over", 0, GROUP_REPORTING, TYPE_REAL, "PERCENT", "with --diff: exit 1 if wall or device time grew by more",
     "Also if run B crashed, failed, is incomplete or did no device work, unlike run A."},

    {"timeline", 'l', GROUP_REPORTING, TYPE_TIMELINE, "[PATH]", "write the timeline: .json, .json.gz or .pftrace",
     "The next word is PATH only if it ends in one of these, which selects the format. "
     "Without PATH it is trace.json in the run directory.",
     .heading = "Files to write"},
    {"max-slices", 0, GROUP_REPORTING, TYPE_INTEGER, "N", "merge short slices beyond N (default 1000000; 0: never)"},
    {"html", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "write the report as one self-contained page",
     "It opens in a browser without a network, and also works with --diff."},
    {"sqlite", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "export an SQLite database"},
    {"csv", 0, GROUP_REPORTING, TYPE_OUTPUT, "DIR", "export CSV files, as rocprofv3 names them"},
    {"folded", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "export folded stacks, for flame graphs",
     "The roots are host and device, and with --cpu also cpu and waiting. The numbers are nanoseconds."},

    {"page-faults", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "the driver's page faults, migrations and queue evictions",
     "On CUDA, those of unified memory. On AMD GPUs, faults need HSA_XNACK=1.",
     .heading = "Inside the GPU"},
    {"pc-sampling", 0, GROUP_RECORDING, TYPE_SWITCH, NULL, "GPU program counters (experimental: not run on hardware)"},
    {"pc-sampling-method", 0, GROUP_RECORDING, TYPE_CHOICE, "M", "host-trap, or stochastic for stall reasons",
     "It implies --pc-sampling.", "host-trap", "host-trap host_trap stochastic"},
    {"pc-interval", 0, GROUP_RECORDING, TYPE_INTEGER, "US", "microseconds between those samples",
     "The nearest that the driver offers is taken. For stochastic samples it is in cycles, 1048576 unless given.", "500", .minimum = 1},
    {"counters", 0, GROUP_RECORDING, TYPE_TEXT, "LIST", "counters per kernel (experimental: not run on hardware)",
     "Kernels then run one at a time. If the counters need several passes, the program is run once for each."},
    {"list-counters", 0, GROUP_ACTION, TYPE_SWITCH, NULL, "name the hardware counters and derived metrics"},
    {"metrics", 0, GROUP_SELECTING, TYPE_INPUT, "FILE", "more definitions of counters and derived metrics"},
    {"roofline", 0, GROUP_REPORTING, TYPE_OUTPUT, "PATH", "write a roofline plot as SVG",
     "When recording, it adds the counters that it needs."},
    {"per-xcc", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "counters and PC samples per XCC"},
    {"per-dispatch", 0, GROUP_REPORTING, TYPE_SWITCH, NULL, "counters and PC samples also for each dispatch",
     "The values are held in memory, each sample in 56 bytes."},

    {"rocprof", 0, GROUP_GENERAL, TYPE_SWITCH, NULL, "as the first word: take rocprof's options, write its files",
     "iprof-c --rocprof -h lists them. A link to iprof-c that is named rocprof does the same.",
     .heading = "For rocprof's scripts"},
    {"rocprofv3", 0, GROUP_GENERAL, TYPE_SWITCH, NULL, "likewise for rocprofv3",
     "iprof-c --rocprofv3 -h lists its options. A link to iprof-c that is named rocprofv3 does the same."},
    {"results", 0, GROUP_REPORTING, TYPE_OUTPUT, "FILE.csv", "export rocprof's files: FILE.csv, FILE.stats.csv, ...",
     "It writes for a recorded run what --rocprof would have."},
    {"results-parts", 0, GROUP_REPORTING, TYPE_TEXT, "LIST", "only these of kernels,timestamps,stats,hip,hsa"},
    {"results-filter", 0, GROUP_REPORTING, TYPE_TEXTS, "TEST", "only kernel=TEXT, gpu=N or range=A:B; repeatable"},

    {"help", 'h', GROUP_GENERAL, TYPE_SWITCH, NULL, "show the options",
     .heading = "General"},
    {"version", 'v', GROUP_GENERAL, TYPE_SWITCH, NULL, "show the version"},
    {"debug", 0, GROUP_GENERAL, TYPE_SWITCH, NULL, "show each step with its time, and LTTng's messages",
     "As in iprof, a whole number may follow. From 2 up it shows nothing."},
    {0},
};
/* clang-format on */
