/* --html: one file that holds the JSON report, and the style and script that show it. It needs no network,
 * and its content security policy allows no script but that one. */
#include "export/common/export.h"
#include "export/html/activity.h"
#include "export/html/assets.h"
#include "export/html/ranks.h"
#include "output.h"

#define WHAT "the page"

struct page {
    struct analysis *analysis;
    const char *path;
    struct file *file;
    struct device_activity *activity; /* NULL without detail */
};

static void *open_page(struct analysis *analysis, GError **error)
{
    const char *path = options_text(analysis->options, "html");
    struct file *file = path && analysis->report ? file_create(path, WHAT, error) : NULL;
    return file ? g_memdup2(&(struct page){analysis, path, file}, sizeof(struct page)) : NULL;
}

static bool begin(void *self, unsigned *types, GError **error)
{
    (void)error;
    struct page *page = self;
    if (page->analysis->run->has_detail && !page->analysis->baseline)
        page->activity = activity_new(page->analysis->run);
    *types = page->activity ? SPAN_BIT(SPAN_DEVICE_OP) : 0;
    return true;
}

static void take_span(void *self, const struct span *span)
{
    activity_add(((struct page *)self)->activity, span);
}

static void write_json(void *self, struct json *json)
{
    const struct page *page = self;
    struct run *run = page->analysis->run;
    if (!json->is_for_page) {
        json_text(json, "html", page->path);
        return;
    }
    g_autofree char *selection = export_selection(run);
    json_text(json, "selection", selection);
    if (page->activity)
        activity_json(page->activity, json);
    if (!page->analysis->baseline)
        ranks_json(run, json);
}

static char *script_digest(void)
{
    guint8 digest[32];
    gsize bytes = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)PAGE_SCRIPT, sizeof PAGE_SCRIPT - 1);
    g_checksum_get_digest(checksum, digest, &bytes);
    return g_base64_encode(digest, bytes);
}

/* Inside a script element only "<" can end the data. JSON has it only in strings, where it can be escaped. */
static void append_data(GString *out, const char *json)
{
    for (; *json; json++) {
        if (*json == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, *json);
    }
}

static bool write_page(void *self, const char *json, GError **error)
{
    struct page *page = self;
    GString *out = page->file->buffer;
    g_autofree char *digest = script_digest();
    g_string_append_printf(out,
                           "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                           "style-src 'unsafe-inline'; "
                           "script-src 'sha256-%s'\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                           "<meta name=\"generator\" content=\"iprof-c " IPROF_VERSION "\">\n"
                           "<title>iprof-c</title>\n<style>\n%s</style>\n</head>\n<body>\n"
                           "<main><p>This report of iprof-c needs JavaScript. Save the file, and open it in "
                           "a browser.</p></main>\n"
                           "<script type=\"application/json\" id=\"report\">\n",
                           digest, PAGE_STYLE);
    append_data(out, json);
    g_string_append_printf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", PAGE_SCRIPT);
    return file_commit(g_steal_pointer(&page->file), WHAT, error);
}

static void name_file(void *self, struct report *report)
{
    report_line(report, STYLE_PLAIN, "Page: %s", ((const struct page *)self)->path);
}

static void close_page(void *self)
{
    struct page *page = self;
    g_clear_pointer(&page->activity, activity_free);
    file_discard(page->file);
    g_free(page);
}

const struct output html_output = {.open = open_page,
                                   .begin = begin,
                                   .span = take_span,
                                   .view = write_page,
                                   .text = name_file,
                                   .json = write_json,
                                   .close = close_page};
