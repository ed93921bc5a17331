#include "model/names.h"
#include "write/text.h"

static void units_change_where_rounding_reaches_a_thousand(void)
{
    static const struct {
        uint64_t duration_ns;
        const char *text;
    } cases[] = {{0, "0ns"},
                 {999, "999ns"},
                 {1000, "1.00us"},
                 {999994, "999.99us"},
                 {999995, "1.00ms"},
                 {412060000, "412.06ms"},
                 {UINT64_MAX, "18446744073.71s"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct short_text duration = text_duration(cases[i].duration_ns);
        g_assert_cmpstr(duration.text, ==, cases[i].text);
    }
    struct short_text bytes = text_bytes(4194304), count = text_count(UINT64_MAX),
                      percent = text_percent(2, 3);
    g_assert_cmpstr(bytes.text, ==, "4.19MB");
    g_assert_cmpstr(count.text, ==, "18,446,744,073,709,551,615");
    g_assert_cmpstr(percent.text, ==, "66.67%");
}

static void names_are_escaped_and_cut_by_columns(void)
{
    static const struct {
        const char *text;
        int limit;
        const char *safe;
        int columns;
    } cases[] = {{"abcdef", 6, "abcdef", 6},        {"abcdefg", 6, "abc...", 6},
                 {"abcdefg", 2, "ab", 2},           {"\033[2J\xff", -1, "\\x1b[2J\\xff", 11},
                 {"\xc2\x9b", -1, "\\xc2\\x9b", 8}, {"\xe6\xa0", -1, "\\xe6\\xa0", 8},
                 {"核函数核函数", 8, "核函...", 7}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        g_assert_cmpint(text_append_safe(out, cases[i].text, cases[i].limit), ==, cases[i].columns);
        g_assert_cmpstr(out->str, ==, cases[i].safe);
    }
}

static void symbols_are_demangled_and_shortened(void)
{
    static const char *const cases[][3] = {
        {"_Z5saxpyiPf", "saxpy(int, float*)", "saxpy"},
        {"_ZN2ns4gemmIdLi4EEEvPT_", "void ns::gemm<double, 4>(double*)", "ns::gemm"},
        {"f", "f", "f"},
        {"_Znonsense", "_Znonsense", "_Znonsense"},
    };
    struct names *names = names_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct name *symbol = names_intern(names, cases[i][0]);
        g_assert_cmpstr(names_demangled(names, symbol)->text, ==, cases[i][1]);
        g_assert_cmpstr(names_base(names, symbol)->text, ==, cases[i][2]);
    }
    names_free(names);
}

static void a_symbol_that_nests_without_end_stays_as_it_is(void)
{
    struct names *names = names_new();
    for (gsize depth = 4000; depth <= 64000; depth *= 2) {
        g_autofree char *pointers = g_strnfill(depth, 'P');
        struct name *symbol = names_printf(names, "_Z1f%si", pointers);
        g_assert_true(names_demangled(names, symbol) == symbol);
    }
    names_free(names);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/units", units_change_where_rounding_reaches_a_thousand);
    g_test_add_func("/text/names", names_are_escaped_and_cut_by_columns);
    g_test_add_func("/text/symbols", symbols_are_demangled_and_shortened);
    g_test_add_func("/text/deep-symbols", a_symbol_that_nests_without_end_stays_as_it_is);
    return g_test_run();
}
