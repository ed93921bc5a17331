/* The section of the report for --cpu: the CPU time by function and by thread. */
#include <string.h>

#include "model/compare.h"
#include "model/cpu.h"
#include "output.h"
#include "report/cpu/cpu_functions.h"
#include "write/text.h"

#define NO_STACK "(no stack)"
#define LEAST_SHARE 200      /* a function with less than one part in this many needs --all-rows */
#define USUAL_LATE_SAMPLES 5 /* the last of a process are read after it has ended */

static void *open_cpu(struct analysis *analysis, GError **error)
{
    (void)error;
    return analysis->report && !analysis->baseline ? analysis->run : NULL;
}

static struct cpu_total sum_totals(const struct cpu *cpu)
{
    struct cpu_total sum = {0};
    for (guint i = 0; i < cpu->totals->len; i++) {
        sum.samples += ((const struct cpu_total *)cpu->totals->pdata[i])->samples;
        sum.time_ns += ((const struct cpu_total *)cpu->totals->pdata[i])->time_ns;
    }
    return sum;
}

static uint64_t thread_time_ns(const struct cpu_thread *thread)
{
    return MAX(thread->sampled_ns, thread->user_ns + thread->system_ns);
}

static int compare_threads(const void *left, const void *right)
{
    const struct cpu_thread *a = *(struct cpu_thread *const *)left, *b = *(struct cpu_thread *const *)right;
    RETURN_IF_DIFFERENT(thread_time_ns(b), thread_time_ns(a));
    RETURN_IF_DIFFERENT(a->part->id, b->part->id);
    RETURN_IF_DIFFERENT(a->tid, b->tid);
    return 0;
}

/* Those that used a CPU, the busiest first. */
static GPtrArray *busy_threads(const struct cpu *cpu)
{
    GPtrArray *threads = g_ptr_array_new();
    for (guint i = 0; i < cpu->threads->len; i++)
        if (thread_time_ns(cpu->threads->pdata[i]))
            g_ptr_array_add(threads, cpu->threads->pdata[i]);
    g_ptr_array_sort(threads, compare_threads);
    return threads;
}

static void add_time(struct table *table, uint64_t time_ns, uint64_t whole_ns)
{
    table_cell(table, time_ns ? text_duration(time_ns).text : "");
    table_cell(table, time_ns ? text_percent(time_ns, whole_ns).text : "");
}

static void add_function(struct table *table, const struct cpu_function *function, uint64_t whole_ns)
{
    const struct stack_frame *frame = function->frame;
    if (!frame)
        table_cell(table, NO_STACK);
    else if (!*frame->name)
        table_cellf(table, "(in %s)", *frame->module ? text_file_name(frame->module) : "unknown code");
    else
        table_cellf(table, "%s (%s)", frame->name,
                    text_file_name(*frame->file && (frame->owner == OWNER_USER || frame->python)
                                       ? frame->file
                                       : frame->module));
    add_time(table, function->self_ns, whole_ns);
    add_time(table, function->total_ns, whole_ns);
}

/* A library's function that only calls others is seldom what anyone looks for. */
static bool is_worth_a_row(const struct cpu_function *function, uint64_t whole_ns)
{
    bool is_own = function->frame && function->frame->owner == OWNER_USER;
    return (is_own ? function->total_ns : function->self_ns) >= whole_ns / LEAST_SHARE;
}

static void print_functions(struct run *run, struct report *report, struct cpu_total sum)
{
    g_autoptr(GPtrArray) functions = cpu_functions_new(run);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    unsigned count = 0;
    for (guint i = 0; i < functions->len; i++) {
        struct cpu_function *function = functions->pdata[i];
        count += function->total_ns != 0;
        if (function->total_ns && (report->all_rows || is_worth_a_row(function, sum.time_ns)))
            g_ptr_array_add(rows, function);
    }
    unsigned shown = report_rows(report, rows->len, false);
    struct table *table = table_new("Function|Self|Self(%)|Total|Total(%)");
    uint64_t rest_ns = sum.time_ns;
    for (unsigned i = 0; i < shown; i++) {
        add_function(table, rows->pdata[i], sum.time_ns);
        rest_ns -= ((const struct cpu_function *)rows->pdata[i])->self_ns;
    }
    if (shown < count) {
        table_begin_rest(table, count - shown);
        add_time(table, rest_ns, sum.time_ns);
        table_end_row(table);
    }
    table_cell(table, "Total");
    add_time(table, sum.time_ns, sum.time_ns);
    table_end_row(table);
    table_print(table, report);
}

static void print_threads(const struct run *run, const GPtrArray *threads, struct report *report)
{
    struct table *table = table_new("Thread|Process|Tid|Sampled|User|System");
    unsigned shown = report_rows(report, threads->len, false);
    for (unsigned i = 0; i < shown; i++) {
        const struct cpu_thread *thread = threads->pdata[i];
        table_cell(table, *thread->name ? thread->name : "(ended too soon to be named)");
        table_cellf(table, "%s%s%u", run->hosts > 1 ? thread->part->begin.host : "",
                    run->hosts > 1 ? ":" : "", thread->pid);
        table_cellf(table, "%u", thread->tid);
        const uint64_t times_ns[] = {thread->sampled_ns, thread->user_ns, thread->system_ns};
        for (size_t j = 0; j < G_N_ELEMENTS(times_ns); j++)
            table_cell(table, times_ns[j] ? text_duration(times_ns[j]).text : "");
    }
    if (shown < threads->len) {
        table_begin_rest(table, threads->len - shown);
        table_end_row(table);
    }
    table_print(table, report);
}

static void print_caveats(const struct cpu *cpu, const GPtrArray *threads, struct cpu_total sum,
                          struct report *report)
{
    uint64_t system_ns = 0;
    for (guint i = 0; i < threads->len; i++)
        system_ns += ((const struct cpu_thread *)threads->pdata[i])->system_ns;
    if (cpu->methods & 1u << IPROF_CPU_PERF && !cpu->refolded && system_ns > sum.time_ns / 20)
        report_line(
            report, STYLE_PLAIN,
            "Another %s was spent in the kernel, which is sampled only if kernel.perf_event_paranoid is 1 "
            "or less.",
            text_duration(system_ns).text);
    if (cpu->lost)
        report_line(report, STYLE_WARNING,
                    "Up to %s sample%s lost, because iprof-c fell behind. Lower --cpu-rate.",
                    text_count(cpu->lost).text, cpu->lost == 1 ? " was" : "s were");
    if (cpu->late > USUAL_LATE_SAMPLES + sum.samples / 100)
        report_line(report, STYLE_WARNING, "For %s sample%s, Python's frames could not be read in time.",
                    text_count(cpu->late).text, text_plural(cpu->late));
    report_gap(report);
}

static void print_tables(void *data, struct report *report)
{
    struct run *run = data;
    const struct cpu *cpu = run->cpu;
    if (!cpu->rate_hz || options_flag(run->options, "trace"))
        return;
    struct cpu_total sum = sum_totals(cpu);
    g_autoptr(GPtrArray) threads = busy_threads(cpu);
    report_gap(report);
    report_line(report, STYLE_HEADING, "CPU time | %u Threads | %s Samples at %u Hz |", threads->len,
                text_count(sum.samples).text, cpu->rate_hz);
    if (sum.time_ns)
        print_functions(run, report, sum);
    if (threads->len && !cpu->refolded && (run->options->extended || cpu->methods & 1u << IPROF_CPU_POLLING))
        print_threads(run, threads, report);
    print_caveats(cpu, threads, sum, report);
}

static void write_function(const struct cpu_function *function, struct json *json)
{
    const struct stack_frame *frame = function->frame;
    json_begin_object(json, NULL);
    json_text(json, "function", frame ? frame->function : NO_STACK);
    json_text(json, "file", frame && *frame->function ? frame->file : "");
    json_text(json, "module", frame ? frame->module : "");
    json_unsigned(json, "self_ns", function->self_ns);
    json_unsigned(json, "total_ns", function->total_ns);
    json_unsigned(json, "waiting_ns", function->waiting_ns);
    json_end_object(json);
}

static void write_thread(const struct cpu_thread *thread, struct json *json)
{
    json_begin_object(json, NULL);
    json_text(json, "name", thread->name);
    json_text(json, "host", thread->part->begin.host);
    int32_t rank = thread->process ? thread->process->rank : thread->part->begin.rank;
    if (rank >= 0)
        json_signed(json, "rank", rank);
    json_unsigned(json, "pid", thread->pid);
    json_unsigned(json, "tid", thread->tid);
    json_unsigned(json, "sampled_ns", thread->sampled_ns);
    json_unsigned(json, "user_ns", thread->user_ns);
    json_unsigned(json, "system_ns", thread->system_ns);
    json_end_object(json);
}

static void write_json(void *data, struct json *json)
{
    struct run *run = data;
    const struct cpu *cpu = run->cpu;
    g_autoptr(GPtrArray) functions = cpu_functions_new(run);
    json_begin_list(json, "cpu");
    for (guint i = 0; i < functions->len; i++)
        write_function(functions->pdata[i], json);
    json_end_list(json);
    if (!cpu->rate_hz)
        return;

    g_autoptr(GPtrArray) threads = busy_threads(cpu);
    json_begin_list(json, "cpu_threads");
    for (guint i = 0; i < threads->len; i++)
        write_thread(threads->pdata[i], json);
    json_end_list(json);

    json_begin_object(json, "cpu_sampling");
    json_text(json, "method", cpu->methods & 1u << IPROF_CPU_POLLING ? "polling" : "perf");
    json_bool(json, "includes_kernel", !(cpu->methods & 1u << IPROF_CPU_PERF));
    json_unsigned(json, "rate_hz", cpu->rate_hz);
    json_unsigned(json, "samples", sum_totals(cpu).samples);
    json_unsigned(json, "lost", cpu->lost);
    json_unsigned(json, "late", cpu->late);
    json_end_object(json);
}

const struct output cpu_output = {.open = open_cpu, .tables = print_tables, .json = write_json};
