/* --roofline: the kernels under the roofs of their device, as SVG. Each kind of device gets a panel. */
#include <math.h>

#include "amd/common.h"
#include "amd/roofline.h"
#include "output.h"

#define WHAT "the roofline plot"

/* In pixels. Only whole numbers are written, so the locale does not matter. */
#define WIDTH 1020
#define LEFT 100
#define RIGHT 720
#define TOP 70
#define BOTTOM 500
#define LEGEND 570
#define LINE 22
#define NAME_COLUMNS 44
#define MAX_POINTS 20
#define MAX_DECADE 30

struct plot {
    struct run *run;
    struct counters *counters;
    struct file *file;
};

/* The axes are logarithmic, and end at these powers of ten. */
struct panel {
    GString *out;
    GArray *points;
    const struct counted *sample; /* whose device and roofs are those of all */
    double bandwidth, top_peak;
    int left, right, bottom, top;
};

static const char *const colours[] = {"#0072b2", "#d55e00", "#00845f", "#b0558a", "#8a6100", "#444444"};

#define POINT(panel, i) (&g_array_index((panel)->points, struct roofline_point, i))

static int x_of(const struct panel *panel, double intensity)
{
    double share = (log10(intensity) - panel->left) / (panel->right - panel->left);
    return LEFT + (int)lround(CLAMP(share, 0, 1) * (RIGHT - LEFT));
}

static int y_of(const struct panel *panel, double flops_per_s)
{
    double share = (log10(flops_per_s) - panel->bottom) / (panel->top - panel->bottom);
    return BOTTOM - (int)lround(CLAMP(share, 0, 1) * (BOTTOM - TOP));
}

G_GNUC_PRINTF(5, 6)
static void put_text(GString *out, int x, int y, const char *attributes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) safe = g_string_new(NULL);
    text_append_safe(safe, text, -1);
    g_string_replace(safe, "\xef\xbf\xbe", "?", 0); /* XML has no U+FFFE and U+FFFF */
    g_string_replace(safe, "\xef\xbf\xbf", "?", 0);
    g_autofree char *escaped = g_markup_escape_text(safe->str, -1);
    g_string_append_printf(out, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, attributes, escaped);
}

static void put_line(GString *out, int x1, int y1, int x2, int y2, const char *attributes)
{
    g_string_append_printf(out, "<line x1=\"%d\" y1=\"%d\" x2=\"%d\" y2=\"%d\" %s/>\n", x1, y1, x2, y2,
                           attributes);
}

/* A roof for a kind of FLOP that no kernel has would only mislead. */
static bool is_used(const struct panel *panel, const struct metric *roof)
{
    for (guint i = 0; roof->info.role != IPROF_METRIC_MEMORY && i < panel->points->len; i++)
        if (counted_value(POINT(panel, i)->kernel, roof, WHOLE_DEVICE) > 0)
            return true;
    return false;
}

static int decade_below(double value)
{
    return (int)CLAMP(floor(log10(value)), -MAX_DECADE, MAX_DECADE);
}

static void choose_axes(struct panel *panel)
{
    const GPtrArray *roofs = panel->sample->set->roofs;
    double low_peak = INFINITY;
    for (guint i = 0; i < roofs->len; i++) {
        const struct metric *roof = roofs->pdata[i];
        double peak = roofline_peak(roof, panel->sample->device);
        if (roof->info.role == IPROF_METRIC_MEMORY) {
            panel->bandwidth = peak;
        } else if (is_used(panel, roof)) {
            panel->top_peak = MAX(panel->top_peak, peak);
            low_peak = MIN(low_peak, peak);
        }
    }
    double least = low_peak / panel->bandwidth / 10, most = panel->top_peak / panel->bandwidth;
    double slowest = low_peak, fastest = panel->top_peak;
    for (guint i = 0; i < panel->points->len; i++) {
        least = MIN(least, POINT(panel, i)->intensity);
        most = MAX(most, POINT(panel, i)->intensity);
        slowest = MIN(slowest, POINT(panel, i)->flops_per_s);
        fastest = MAX(fastest, POINT(panel, i)->flops_per_s);
    }
    panel->left = decade_below(least / 1.5);
    panel->right = decade_below(most * 1.5) + 1;
    panel->bottom = decade_below(MIN(slowest / 1.5, pow(10, panel->left) * panel->bandwidth));
    panel->top = decade_below(fastest * 1.2) + 1;
}

static void draw_axes(const struct panel *panel)
{
    static const char grid[] = "stroke=\"#e2e2e2\"";
    for (int decade = panel->left; decade <= panel->right; decade++) {
        int x = x_of(panel, pow(10, decade));
        put_line(panel->out, x, TOP, x, BOTTOM, grid);
        put_text(panel->out, x, BOTTOM + 18, "text-anchor=\"middle\"", "%g", pow(10, decade));
    }
    for (int decade = panel->bottom; decade <= panel->top; decade++) {
        int y = y_of(panel, pow(10, decade));
        put_line(panel->out, LEFT, y, RIGHT, y, grid);
        put_text(panel->out, LEFT - 8, y + 4, "text-anchor=\"end\"", "%s",
                 roofline_rate(pow(10, decade), "FLOP/s").text);
    }
    g_string_append_printf(
        panel->out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#888\"/>\n",
        LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP);
    put_text(panel->out, (LEFT + RIGHT) / 2, BOTTOM + 40, "text-anchor=\"middle\"",
             "Arithmetic intensity (FLOPs for each byte of memory traffic)");
}

/* Roofs of one height share a line. Returns the next lower peak, or 0. */
static double draw_level(const struct panel *panel, double peak, int *label_y)
{
    const GPtrArray *roofs = panel->sample->set->roofs;
    g_autoptr(GString) labels = g_string_new(NULL);
    double lower = 0;
    for (guint i = 0; i < roofs->len; i++) {
        const struct metric *roof = roofs->pdata[i];
        double own = is_used(panel, roof) ? roofline_peak(roof, panel->sample->device) : 0;
        if (own == peak)
            g_string_append_printf(labels, "%s%s", labels->len ? ", " : "", roof->info.unit);
        else if (own < peak)
            lower = MAX(lower, own);
    }
    int y = y_of(panel, peak);
    put_line(panel->out, x_of(panel, peak / panel->bandwidth), y, RIGHT, y,
             "stroke=\"#222\" stroke-width=\"2\"");
    *label_y = MAX(*label_y + 13, y - 1);
    put_text(panel->out, RIGHT + 8, *label_y, "font-size=\"11\" font-weight=\"bold\"", "%s",
             roofline_rate(peak, "FLOP/s").text);
    put_text(panel->out, RIGHT + 8, *label_y += 11, "font-size=\"10\"", "%s", labels->str);
    return lower;
}

static void draw_roofs(const struct panel *panel)
{
    double start = pow(10, panel->left);
    int x1 = LEFT, y1 = y_of(panel, start * panel->bandwidth);
    int x2 = x_of(panel, panel->top_peak / panel->bandwidth), y2 = y_of(panel, panel->top_peak);
    put_line(panel->out, x1, y1, x2, y2, "stroke=\"#222\" stroke-width=\"2\"");
    put_text(panel->out, (x1 + x2) / 2 - 10, (y1 + y2) / 2 - 8,
             "text-anchor=\"end\" font-size=\"11\" font-weight=\"bold\"", "Memory %s",
             roofline_rate(panel->bandwidth, "B/s").text);
    int label_y = 0;
    for (double peak = panel->top_peak; peak > 0;)
        peak = draw_level(panel, peak, &label_y);
}

static void draw_mark(const struct panel *panel, guint index, int x, int y)
{
    g_string_append_printf(panel->out, "<circle cx=\"%d\" cy=\"%d\" r=\"9\" fill=\"%s\" stroke=\"white\"/>\n",
                           x, y, colours[index % G_N_ELEMENTS(colours)]);
    put_text(panel->out, x, y + 4, "text-anchor=\"middle\" fill=\"white\" font-size=\"11\"", "%u", index + 1);
}

static void draw_points(const struct panel *panel)
{
    /* The longest kernel is drawn last, so that it is not hidden. */
    for (guint i = panel->points->len; i-- > 0;)
        draw_mark(panel, i, x_of(panel, POINT(panel, i)->intensity),
                  y_of(panel, POINT(panel, i)->flops_per_s));
    for (guint i = 0; i < panel->points->len; i++) {
        const struct roofline_point *point = POINT(panel, i);
        int y = LEGEND + (int)i * LINE;
        g_autoptr(GString) name = g_string_new(NULL);
        text_append_safe(name, point->kernel->kernel->text, NAME_COLUMNS);
        draw_mark(panel, i, 40, y - 4);
        put_text(panel->out, 58, y, "", "%s", name->str);
        put_text(panel->out, 390, y, "", "%s, %s: %.3g FLOP/B, %s; %.1f%% of peak compute, %.1f%% of memory",
                 point->kernel->device->title, text_duration(point->kernel->time_ns).text, point->intensity,
                 roofline_rate(point->flops_per_s, "FLOP/s").text, 100 * point->compute_share,
                 100 * point->memory_share);
    }
}

static bool has_same_roofs(const struct counted *a, const struct counted *b)
{
    return a->set->signature == b->set->signature && a->device->info.clock_mhz == b->device->info.clock_mhz &&
           a->device->info.compute_units == b->device->info.compute_units;
}

/* Takes out of `left` the points that go with its first. Returns the panel's height. */
static int draw_panel(GString *out, GArray *left, int y)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct roofline_point));
    struct panel panel = {out, points, g_array_index(left, struct roofline_point, 0).kernel};
    guint kept = 0;
    for (guint i = 0; i < left->len; i++) {
        struct roofline_point point = g_array_index(left, struct roofline_point, i);
        if (has_same_roofs(point.kernel, panel.sample))
            g_array_append_val(points, point);
        else
            g_array_index(left, struct roofline_point, kept++) = point;
    }
    g_array_set_size(left, kept);
    guint all = points->len;
    g_array_set_size(points, MIN(all, MAX_POINTS));

    const struct iprof_device *device = &panel.sample->device->info;
    g_string_append_printf(out, "<g transform=\"translate(0 %d)\">\n", y);
    put_text(out, LEFT, 30, "font-size=\"17\" font-weight=\"bold\"", "Roofline of %s (%s, %u CUs at %u MHz)",
             device->product, device->name, device->compute_units, device->clock_mhz);
    put_text(out, LEFT, 52, "fill=\"#555\"", "The roofs are nominal peaks. Counters are " EXPERIMENTAL ".");
    choose_axes(&panel);
    draw_axes(&panel);
    draw_roofs(&panel);
    draw_points(&panel);
    if (all > points->len)
        put_text(out, 58, LEGEND + MAX_POINTS * LINE, "", "%u shorter kernels are not drawn.",
                 all - points->len);
    g_string_append(out, "</g>\n");
    return LEGEND + (int)(points->len + (all > points->len)) * LINE;
}

static void *open_plot(struct analysis *analysis, GError **error)
{
    const char *path = options_text(analysis->options, "roofline");
    struct file *file = path ? file_create(path, WHAT, error) : NULL;
    if (!file)
        return NULL;
    return g_memdup2(&(struct plot){analysis->run, counters_new(analysis->run, false), file},
                     sizeof(struct plot));
}

static void take_event(void *self, enum iprof_event kind, const union iprof_any_event *event)
{
    counters_event(((struct plot *)self)->counters, kind, event);
}

static bool begin(void *self, unsigned *types, GError **error)
{
    (void)error;
    *types = counters_begin(((struct plot *)self)->counters);
    return true;
}

static void take_span(void *self, const struct span *span)
{
    counters_span(((struct plot *)self)->counters, span, &(struct counted){0});
}

static bool end(void *self, GError **error)
{
    struct plot *plot = self;
    g_autoptr(GArray) points = roofline_points(counters_kernels(plot->counters));
    for (guint i = points->len; i-- > 0;) {
        const struct roofline_point *point = &g_array_index(points, struct roofline_point, i);
        if (!isnormal(point->intensity) || !isnormal(point->flops_per_s))
            g_array_remove_index(points, i);
    }
    if (!points->len && hardware_was_asked(plot->run, IPROF_RECORD_COUNTERS)) {
        run_warn(plot->run, IPROF_LOSS_NONE,
                 "--roofline: no plot was written, since no kernel has both FLOPs and bytes counted.");
        return true;
    }
    if (!points->len) {
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "the run has no counters to make a roofline of. Record it with --roofline, or --counters "
                    "roofline.");
        return false;
    }
    g_autoptr(GString) panels = g_string_new(NULL);
    int height = 0;
    while (points->len)
        height += draw_panel(panels, points, height);
    g_string_append_printf(
        plot->file->buffer,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
        "font-family=\"sans-serif\" font-size=\"12\">\n"
        "<rect width=\"%d\" height=\"%d\" fill=\"white\"/>\n%s</svg>\n",
        WIDTH, height, WIDTH, height, WIDTH, height, panels->str);
    return file_commit(g_steal_pointer(&plot->file), WHAT, error);
}

static void name_file(void *self, struct report *report)
{
    const struct plot *plot = self;
    if (!plot->file)
        report_line(report, STYLE_PLAIN, "Roofline: %s", options_text(plot->run->options, "roofline"));
}

static void close_plot(void *self)
{
    struct plot *plot = self;
    file_discard(plot->file);
    counters_free(plot->counters);
    g_free(plot);
}

const struct output roofline_output = {.default_path = "roofline.svg",
                                       .open = open_plot,
                                       .event = take_event,
                                       .begin = begin,
                                       .span = take_span,
                                       .end = end,
                                       .text = name_file,
                                       .close = close_plot};
