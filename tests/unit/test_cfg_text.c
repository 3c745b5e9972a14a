/* .cfg files as people type and save them: the clean file's meaning, or a message with the cause.
 */
#include <locale.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "unit/settings_support.h"

#define GRID "grid = { size = [9, 9]; };\n"

static void numbers_are_read_as_written(void **state) {
    (void)state;
    struct settings *settings =
        read_text("grid = { size = [010, 1e2,]; x = [0, 1.5]; y = [\u22121, \"2*pi\"]; };\n"
                  "solver = { max_iterations = 3000000000; tolerance = 1d-6; weight = 1; };\n"
                  "kernel = { depth = 0x10; threads = 2L; }; output = { every = 4.0; };");
    assert_int_equal(settings->grid.size[0], 10);
    assert_int_equal(settings->grid.size[1], 100);
    assert_true(settings->grid.box[0][1] == 1.5 && settings->grid.box[1][0] == -1);
    assert_true(settings->grid.box[1][1] == 6.283185307179586);
    assert_true(settings->solver.max_iterations == 3000000000);
    assert_true(settings->solver.tolerance == 1e-6 && settings->solver.weight == 1);
    assert_true(settings->kernel.depth == 16 && settings->kernel.threads == 2);
    assert_int_equal(settings->output.every, 4);
    settings_free(settings);
}

static void backslashes_stay_in_paths(void **state) {
    (void)state;
    struct settings *settings = read_text(
        GRID "output = { files = [\"C:\\temp\\new.npy\", \"a\\\\b \\\"c\\\" #1.npy\"]; };");
    assert_string_equal(settings->output.files.items[0], "C:\\temp\\new.npy");
    assert_string_equal(settings->output.files.items[1], "a\\b \"c\" #1.npy");
    settings_free(settings);
}

static void other_spellings_mean_the_same(void **state) {
    (void)state;
    static const char clean[] = GRID "equation = { source = \"x < 1 ? y : 0\"; };\n"
                                     "kernel = { strategy = \"per_row\"; backend = \"cpu\"; };";
    static const char *const files[] = {
        GRID "equation = { source = x < 1 ? y : 0 }\nkernel = { strategy = Per-Row backend = CPU }",
        GRID "equation : { source : 'x < 1 ? y : 0', }, kernel : { strategy : 'per row', backend : "
             "cpu }",
        GRID "equation { source = \u201cx < 1 ? y : 0\u201d };; Kernel\n{\n"
             "Strategy\u00a0=\u00a0\u2018per_row\u2019; backend = \" cpu \" } # no newline",
        GRID "equation = { source = \"x < 1\" /* joined */\n \" ? y : 0\"; };\r# CR\r"
             "kernel = { strategy = \"per_row\"; // note\r backend = \"cpu\"; };\x1a",
        GRID "equation = { source = \"x < 1\n? y : 0\"; };\r\n# caf\xe9\r\n"
             "kernel = { strategy = \"per_row\"; backend = \"cpu\"; };",
    };
    for (size_t i = 0; i < COUNT(files); i++)
        assert_means(read_text(files[i]), clean);
}

static void assert_refused(const char *bytes, size_t size, const char *place, const char *cause) {
    struct error error;
    if (try_bytes(bytes, size, &error))
        fail_msg("this is accepted:\n%s", bytes);
    assert_int_equal(error.code, POISSON_ERROR_INPUT);
    assert_contains(error.message, place);
    assert_contains(error.message, cause);
}

static void a_byte_order_mark_names_the_encoding(void **state) {
    (void)state;
    static const uint16_t text[] =
        u"\ufeffgrid = { size = [9, 9]; };\r\n"
        u"regions = ({ name = \"\u00e9\u20ac\U0001f525\"; where = 1; value = 1; });";
    static const char clean[] =
        GRID "regions = ({ name = \"\u00e9\u20ac\U0001f525\"; where = 1; value = 1; });";
    for (unsigned big = 0; big < 2; big++) {
        char bytes[sizeof text] = {0};
        for (size_t i = 0; i < COUNT(text); i++) {
            bytes[2 * i + big] = (char)(text[i] & 0xff);
            bytes[2 * i + 1 - big] = (char)(text[i] >> 8);
        }
        assert_means(read_bytes(bytes, sizeof bytes - 2), clean);
        assert_refused(bytes + 2, sizeof bytes - 4, "a.cfg:1: ", "save the file as UTF-8");
    }
    assert_means(read_text("\ufeff" GRID), GRID);
    assert_means(
        read_text("# 20 \xb0\n" GRID
                  "regions = ({ name = \"\u00e9\u20ac\U0001f525\"; where = 1; value = 1; });"),
        clean);
}

static void what_is_ambiguous_or_broken_is_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {GRID "/* solver = {\n};", "a.cfg:2: ", "never closed"},
        {GRID "solver = { method = \"jacobi;\nnorm = \"change\"; };", "a.cfg:2: solver.method",
         "never closed"},
        {GRID "\"\nsolver = { tolerance = 1; };", "a.cfg:2: ", "stray quote"},
        {GRID "solver = { tolerance = 1\"; };", "a.cfg:2: solver.tolerance", "stray quote"},
        {GRID "solver = {\rtolerance = 1,5; };", "a.cfg:3: solver.tolerance", "decimal point"},
        {"grid = { size = [9, 9]; x = [0,5, 1,5]; };", "a.cfg:1: grid.x", "decimal points"},
        {"grid = { size = [9 9]; };", "a.cfg:1: grid.size", "does not fit"},
        {"grid = { size = 9, 9; };", "a.cfg:1: grid", "brackets"},
        {GRID "solver = { max_iterations = 2.7; };", "a.cfg:2: solver.max_iterations",
         "not a whole"},
        {GRID "solver = { max_iterations = 10.000; };", "a.cfg:2: solver.max_iterations",
         "ambiguous"},
        {GRID "solver = { tolerance = 1e999; };", "a.cfg:2: solver.tolerance", "range of a double"},
        {GRID "solver = { tolerance = 1e-999; };", "a.cfg:2: solver.tolerance",
         "range of a double"},
        {GRID "solver = { weight = 1;\r\n Weight = 1; };", "a.cfg:3: solver.Weight", "duplicate"},
        {GRID "\n" GRID, "a.cfg:3: grid", "duplicate"},
        {GRID "solver = { weight =\n norm = \"change\"; };", "a.cfg:2: solver.weight", "missing"},
        {GRID "solver = { weight = ; };", "a.cfg:2: solver.weight", "missing"},
        {GRID "solver = {\n weight = 1;\n", "a.cfg:2: solver", "never closed"},
        {GRID "/* slower\nsolver = { weight = 0.5; }; /* damped */", "a.cfg:2: ", "never closed"},
        {GRID "};", "a.cfg:2: ", "closes nothing"},
        {GRID "[solver]\nweight = 1", "a.cfg:2: ", "name = {"},
        {GRID "solver.weight = 1;", "a.cfg:2: solver", "solver = { weight"},
        {GRID "output = { probes = ( [0, 0]\n [1, 1] ); };", "a.cfg:3: output.probes", "comma"},
        {GRID "output = { probes = ( [0, 0],\n [1, 2] ); };", "a.cfg:3: output.probes[1]",
         "outside"},
        {"A heated plate\n\n" GRID, "a.cfg:1: ", "# before a comment"},
        {"grid = { size = [9,, 9]; };", "a.cfg:1: grid.size", "one comma"},
        {"grid = { size = [9, 9); };", "a.cfg:1: grid.size", "the bracket that fits"},
        {GRID "output = { files = [\n\"a\" b.npy]; };", "a.cfg:3: output.files", "comma"},
        {GRID "output = { files = [u.npy,\n", "a.cfg:2: output.files", "never closed"},
        {GRID "output = { history = \"a\nb.csv\"; };", "a.cfg:2: output.history", "line break"},
        {GRID "equation = { source = \"x\"; \"+ 1\" };", "a.cfg:2: equation", "stray quote"},
        {GRID "solver = { weight", "a.cfg:2: solver.weight", "no = follows"},
        {GRID "solver =\n", "a.cfg:2: solver", "missing"},
        {GRID "true = 1;", "a.cfg:2: ", "where a key should"},
        {GRID "output = { history = \"caf\xe9.csv\"; };", "a.cfg:2: output.history", "as UTF-8"},
        {GRID "kernel = { strategy = \x93tiled\x94; };", "a.cfg:2: kernel.strategy", "as UTF-8"},
        {GRID "\xa0solver = { };", "a.cfg:2: ", "as UTF-8"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1], cases[i][2]);
    static const char damaged[] = GRID "\0solver = { weight = 0.5; };";
    assert_refused(damaged, sizeof damaged - 1, "a.cfg:2: ", "NUL");
    static const char in_comment[] = GRID "\r\n# a note\0\0\0 weight = 0.5;";
    assert_refused(in_comment, sizeof in_comment - 1, "a.cfg:3: ", "NUL");
}

/* `piece` may number itself with %d. */
static char *repeat(const char *head, const char *piece, int count, const char *tail) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_non_null(stream);
    fputs(head, stream);
    for (int i = 0; i < count; i++)
        fprintf(stream, piece, i);
    fputs(tail, stream);
    assert_int_equal(fclose(stream), 0);
    return text;
}

static void limits_hold_exactly(void **state) {
    (void)state;
    static const struct {
        const char *head, *piece, *tail;
        int limit;
        bool valid;
    } cases[] = {
        {GRID "regions = (", "{ name = r%d; where = 1; value = 1; },", ");", LIMIT_REGIONS, true},
        {GRID "output = { probes = (", "[0, 0],", "); };", LIMIT_PROBES, true},
        {GRID "output = { files = [", "u%d.npy,", "]; };", LIMIT_FILES, true},
        {GRID, " ", "", LIMIT_TEXT_BYTES - (int)sizeof GRID + 1, true},
        {"", "k%d = 1;", "", LIMIT_GROUP_KEYS, false},
        {"a = ", "(", "", LIMIT_NESTING, false},
        {"a = (", "1,", ")", LIMIT_VALUES - 1, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct error error = {0};
        char *text = repeat(cases[i].head, cases[i].piece, cases[i].limit, cases[i].tail);
        struct settings *settings = try_bytes(text, strlen(text), &error);
        assert_true(cases[i].valid ? settings != NULL : !strstr(error.message, "limit"));
        settings_free(settings);
        free(text);
        text = repeat(cases[i].head, cases[i].piece, cases[i].limit + 1, cases[i].tail);
        assert_refused(text, strlen(text), "a.cfg:", "limit");
        free(text);
    }
}

static void assert_file_refused(const char *text, const char *message) {
    struct error error;
    struct settings *settings = settings_create(&error);
    assert_false(settings_read_file(settings, scratch_file("main.cfg", text).text, &error));
    assert_contains(error.message, message);
    settings_free(settings);
}

static void includes_are_relative_to_their_file(void **state) {
    (void)state;
    struct error error;
    assert_int_equal(mkdir(scratch_path("parts").text, 0700), 0);
    scratch_file("parts/inner.cfg", "\nsource = { file = \"f.npy\"; }; # no newline");
    scratch_file("parts/outer.cfg", "equation = {\n  @include \"inner.cfg\"\n};");
    struct settings *settings = settings_create(&error);
    const struct test_path path = scratch_file("main.cfg", "@include \"parts/outer.cfg\"\n" GRID);
    assert_true(settings_read_file(settings, path.text, &error));
    assert_string_equal(settings->equation.source.path, scratch_path("parts/f.npy").text);
    assert_string_equal(settings->equation.source.origin.place,
                        scratch_path("parts/inner.cfg").text);
    assert_int_equal(settings->equation.source.origin.line, 2);
    assert_int_equal(settings->origins[KEY_GRID_SIZE].line, 2);
    assert_int_equal(settings->inputs.count, 3);
    settings_free(settings);

    assert_file_refused("\n@include \"parts\"", "main.cfg:2: @include: ");
    assert_file_refused("@include \"parts\"", "is a directory");
    assert_file_refused("@include \"absent.cfg\"", "No such file");
    assert_file_refused("@include \"main.cfg\"", "includes itself");
    scratch_file("empty.cfg", "");
    char *many = repeat("", "@include \"empty.cfg\"\n", LIMIT_INCLUDES + 1, "");
    assert_file_refused(many, "main.cfg:1001: @include: ");
    free(many);
}

static const char everything[] =
    "grid = { size = [ 5 , 6 , 7 ] ; x = [ -1.5 , 0.1 ] ; centering = 'cell' ; } ; "
    "equation = { source = 'sin(x)*t' ; conductivity = { file = '/k.png' ; range = [ 1 , 9 ] ; } ; "
    "} ; "
    "boundary = { x_min = 2.5e-3 ; all = { type = 'robin' ; transfer = 3 ; ambient = 'y' ; } ; } ; "
    "regions = ( { name = 'core' ; where = 'x<0' ; value = 1 ; } , { where = 'y<1' ; value = 't' ; "
    "} ) ; "
    "solver = { weight = 0.3 ; } ; kernel = { block = [ 4 , 2 , 2 ] ; } ; time = { end = 0.7 ; } ; "
    "output = { files = [ 'u.npy' , 'u.png' ] ; probes = ( [ 0 , 0.5 , 1 ] ) ; gradient = true ; } "
    "; ";

static void random_layouts_mean_the_same(void **state) {
    (void)state;
    static const char *const gaps[] = {" ",      "\t",       "\r\n",    "\r",
                                       "\u00a0", " # \"c\n", " // {\r", "/* ' */"};
    static const char *const quotes[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"", ""}};
    uint64_t seed = 2;
    for (int trial = 0; trial < 300; trial++) {
        char text[8192];
        char *end = text;
        int quote = -1;
        for (const char *c = everything; *c; c++)
            if (*c == ' ') {
                end = stpcpy(end, gaps[random_integer(&seed, 0, COUNT(gaps) - 1)]);
            } else if (*c != '\'') {
                *end++ = *c;
            } else {
                const bool opens = quote < 0;
                quote = opens ? random_integer(&seed, 0, COUNT(quotes) - 1) : quote;
                end = stpcpy(end, quotes[quote][!opens]);
                quote = opens ? quote : -1;
            }
        assert_means(read_bytes(text, (size_t)(end - text)), everything);
    }
}

static void damaged_files_are_located_or_list_as_themselves(void **state) {
    (void)state;
    static const char symbols[] = "\"'\\{}[](),;=:#/*@.-e019x \n\xc2\xff";
    uint64_t seed = 3;
    int accepted = 0;
    for (int trial = 0; trial < 3000; trial++) {
        char text[sizeof everything];
        memcpy(text, everything, sizeof text);
        text[random_integer(&seed, 0, sizeof text - 2)] =
            symbols[random_integer(&seed, 0, sizeof symbols - 1)];
        struct error error;
        struct settings *settings = try_bytes(text, sizeof text - 1, &error);
        if (!settings) {
            assert_true(strncmp(error.message, "a.cfg:", 6) == 0 &&
                        strchr("123", error.message[6]));
            continue;
        }
        char *listing = settings_describe(settings, &error);
        assert_means(settings, listing);
        free(listing);
        accepted++;
    }
    assert_true(accepted > 100);
}

/* Few machines have such a locale installed, so the test makes one. */
static void a_decimal_comma_locale_changes_nothing(void **state) {
    (void)state;
    char *expected = listing_of(read_text(everything));
    const struct test_path source =
        scratch_file("comma.txt", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep "
                                  "\"<U002E>\"\ngrouping 3\nEND LC_NUMERIC\n");
    const struct test_path map = scratch_file(
        "map.txt", "<code_set_name> TINY\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n");
    char command[13000];
    snprintf(command, sizeof command, "localedef -c -f '%s' -i '%s' '%s' >/dev/null 2>&1", map.text,
             source.text, scratch_path("comma").text);
    assert_int_not_equal(system(command), -1);
    setenv("LOCPATH", scratch_path("").text, 1);
    if (!setlocale(LC_NUMERIC, "comma")) {
        free(expected);
        skip();
        return;
    }
    assert_string_equal(localeconv()->decimal_point, ",");
    char *actual = listing_of(read_text(everything));
    struct error advice;
    error_set(&advice, POISSON_ERROR_INPUT, "use %g", 0.001125);
    assert_string_equal(advice.message, "use 0.001125");
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(actual, expected);
    free(actual);
    free(expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_as_written),
        cmocka_unit_test(backslashes_stay_in_paths),
        cmocka_unit_test(other_spellings_mean_the_same),
        cmocka_unit_test(a_byte_order_mark_names_the_encoding),
        cmocka_unit_test(what_is_ambiguous_or_broken_is_refused),
        cmocka_unit_test(limits_hold_exactly),
        cmocka_unit_test(includes_are_relative_to_their_file),
        cmocka_unit_test(random_layouts_mean_the_same),
        cmocka_unit_test(damaged_files_are_located_or_list_as_themselves),
        cmocka_unit_test(a_decimal_comma_locale_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
