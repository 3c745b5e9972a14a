#include "settings/convert.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/limits.h"
#include "base/number.h"
#include "settings/source.h"

static bool counts(const struct setting *setting) {
    return setting->type == TYPE_INTEGER || setting->type == TYPE_COUNT ||
           setting->type == TYPE_SIZE || setting->type == TYPE_BLOCK;
}

static struct phrase range_phrase(const struct setting *setting) {
    struct phrase range = {""};
    const bool above = setting->flags & ABOVE_LEAST;
    if (setting->most >= INT32_MAX)
        c_snprintf(range.text, sizeof range.text, above ? " above %.0f" : " of at least %.0f",
                   setting->least);
    else if (setting->most > 0)
        c_snprintf(range.text, sizeof range.text,
                   above ? " above %.0f and at most %.0f" : " from %.0f to %.0f", setting->least,
                   setting->most);
    return range;
}

static struct phrase list_words(const char *const *words) {
    struct phrase list = {""};
    for (int i = 0; words[i]; i++) {
        const size_t used = strlen(list.text);
        const char *separator = words[i + 1] ? ", " : " or ";
        snprintf(list.text + used, sizeof list.text - used, "%s\"%s\"", i ? separator : "",
                 words[i]);
    }
    return list;
}

struct phrase expectation(const struct setting *setting) {
    static const char *const forms[] = {
        [TYPE_GROUP] = "a group, as { key = value; }",
        [TYPE_SIDE] = "a field, or a group such as { type = \"neumann\"; flux = 0; }",
        [TYPE_REGIONS] =
            "a list of groups, as ( { name = \"core\"; where = \"x < 0.1\"; value = 1; } )",
        [TYPE_REGION] = "a group, as { name = \"core\"; where = \"x < 0.1\"; value = 1; }",
        [TYPE_FIELD] = "a field",
        [TYPE_FLAG] = "true or false",
        [TYPE_NUMBER] = "a number",
        [TYPE_INTEGER] = "a whole number",
        [TYPE_COUNT] = "a whole number",
        [TYPE_SIZE] = "[nx, ny] or [nx, ny, nz], whole numbers",
        [TYPE_BLOCK] = "a list of one to three whole numbers",
        [TYPE_INTERVAL] = "two numbers, as [low, high]",
        [TYPE_RANGE] = "two numbers, as [black, white]",
        [TYPE_NAME] = "a name",
        [TYPE_TEXT] = "a name",
        [TYPE_INPUT] = "a file name",
        [TYPE_OUTPUT] = "a file name",
        [TYPE_OUTPUTS] = "a list of file names",
        [TYPE_PROBES] = "a list of points, as ( [0.5, 0.5], [0.1, 0.2] )"};
    if (setting->type == TYPE_WORD)
        return list_words(setting->words);
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s", forms[setting->type]);
    const size_t used = strlen(phrase.text);
    snprintf(phrase.text + used, sizeof phrase.text - used, "%.32s", range_phrase(setting).text);
    return phrase;
}

static struct phrase value_phrase(const struct value *value) {
    struct phrase phrase = {"an array"};
    if (value->kind == VALUE_NUMBER)
        return number_phrase(value->number);
    if (value->kind == VALUE_GROUP)
        return (struct phrase){"a group"};
    if (value->kind == VALUE_TEXT)
        snprintf(phrase.text, sizeof phrase.text, "`%.80s`", excerpt(value->text, SIZE_MAX).text);
    else if (value->kind == VALUE_LIST)
        snprintf(phrase.text, sizeof phrase.text, "a list of %d", value->count);
    return phrase;
}

static const char *hint_for(const struct setting *setting, const struct value *value) {
    const bool takes_numbers = setting->type == TYPE_INTERVAL || setting->type == TYPE_RANGE ||
                               setting->type == TYPE_PROBES || setting->type == TYPE_NUMBER;
    if (setting->type == TYPE_FIELD)
        return ": a number, a formula in quotes, or { file = \"a.npy\"; }";
    if (takes_numbers && value->kind == VALUE_LIST && value->count > 2)
        return ", with decimal points and not commas";
    if (value->kind == VALUE_TEXT && (takes_numbers || counts(setting)) && is_digit(*value->text))
        return ", with no unit, space or comma inside a number";
    return "";
}

bool refuse_value(const struct conversion *conversion, const struct value *value) {
    return REFUSE(conversion, "%s is of the wrong type; give %s%s", value_phrase(value).text,
                  expectation(conversion->setting).text, hint_for(conversion->setting, value));
}

static size_t hexadecimal_length(const char *text) {
    const size_t digits =
        text[0] == '0' && fold(text[1]) == 'x' ? strspn(text + 2, "0123456789abcdefABCDEF") : 0;
    return digits ? 2 + digits : 0;
}

bool is_literal(const char *text, double *number) {
    text = skip_spaces(text);
    const size_t minus = prefix_length(text, "-") + prefix_length(text, "\u2212");
    text += minus ? minus : prefix_length(text, "+");
    const size_t hexadecimal = hexadecimal_length(text);
    const size_t length = hexadecimal ? hexadecimal : number_length(text);
    const char *end = text + length;
    end += prefix_length(end, "L"); /* libconfig's mark of a long integer: L or LL. */
    end += prefix_length(end, "L");
    if (length == 0 || *skip_spaces(end))
        return false;
    *number = hexadecimal ? (double)strtoull(text, NULL, 16) : number_value(text, length);
    if (hexadecimal && *number >= 0x1p64)
        *number = NAN;
    *number = minus ? -*number : *number;
    return true;
}

bool constant_value(const struct formula *formula, double *number, struct error *error) {
    const double x = 0;
    return formula_row(formula, &x, 1, 0, 0, 0, number) ||
           FAIL_MACHINE(error, "out of memory; free some");
}

bool check_number(const struct conversion *conversion, double number) {
    const struct setting *setting = conversion->setting;
    if (!isfinite(number))
        return REFUSE(conversion, "the value is NaN, infinite, or beyond the range of a double; "
                                  "give a finite one");
    if (counts(setting) && number != floor(number))
        return REFUSE(conversion, "%s is not a whole number; give %s", number_phrase(number).text,
                      expectation(setting).text);
    const bool too_low =
        setting->flags & ABOVE_LEAST ? number <= setting->least : number < setting->least;
    if (setting->most == 0 || (!too_low && number <= setting->most))
        return true;
    if (!too_low && setting->most >= INT32_MAX)
        return REFUSE(conversion, "%s is out of range; give at most %s", number_phrase(number).text,
                      number_phrase(setting->most).text);
    return REFUSE(conversion, "%s is out of range; give %s", number_phrase(number).text,
                  expectation(setting).text);
}

static bool convert_constant(const struct conversion *conversion, const struct value *value,
                             double *number) {
    struct formula *formula = formula_compile(value->text, conversion->error);
    const bool constant = formula && formula_uses(formula) == 0;
    const bool done = constant && constant_value(formula, number, conversion->error);
    if (!constant && (formula || conversion->error->code == POISSON_ERROR_INPUT))
        refuse_value(conversion, value);
    formula_free(formula);
    return done;
}

/* 10.000 is ten to some people, and ten thousand to others. */
static bool may_be_thousands(const char *text) {
    const char *point = text + strspn(text, "0123456789");
    return point > text && point <= text + 3 && *text != '0' && strcmp(point, ".000") == 0;
}

bool convert_number(const struct conversion *conversion, const struct value *value,
                    double *number) {
    if (value->kind == VALUE_NUMBER)
        *number = value->number;
    else if (value->kind != VALUE_TEXT)
        return refuse_value(conversion, value);
    else if (counts(conversion->setting) && may_be_thousands(value->text))
        return REFUSE(conversion, "%s is ambiguous; write a whole number with no separator",
                      value->text);
    else if (!is_literal(value->text, number) && !convert_constant(conversion, value, number))
        return false;
    return check_number(conversion, *number);
}

int convert_numbers(const struct conversion *conversion, const struct value *value, int fewest,
                    int most, double *numbers) {
    const bool is_list = value->kind == VALUE_LIST;
    const int count = is_list ? value->count : 1;
    if (count < fewest || count > most) {
        (void)REFUSE(conversion, "%s does not fit; give %s%s", value_phrase(value).text,
                     expectation(conversion->setting).text, hint_for(conversion->setting, value));
        return 0;
    }
    for (int i = 0; i < count; i++)
        if (!convert_number(conversion, is_list ? &value->items[i] : value, &numbers[i]))
            return 0;
    return count;
}

static size_t trim(const char **text) {
    *text = skip_spaces(*text);
    size_t length = 0;
    for (const char *at = *text; *at; at = skip_spaces(at + 1))
        length = (size_t)(at - *text) + 1;
    return length;
}

/* What people call some of the words. It is suggested, not taken. */
static const char *synonym(const char *text, size_t length) {
    static const char *const pairs[][2] = {{"double", "float64"},    {"single", "float32"},
                                           {"float", "float32"},     {"gpu", "cuda"},
                                           {"mg", "multigrid"},      {"implicit", "backward_euler"},
                                           {"vertex", "node"},       {"fixed", "dirichlet"},
                                           {"insulated", "neumann"}, {"convection", "robin"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (same_word(text, length, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

bool convert_word(const struct conversion *conversion, const struct value *value, int *index) {
    if (value->kind != VALUE_TEXT)
        return refuse_value(conversion, value);
    const char *text = value->text;
    const size_t length = trim(&text);
    const char *const *words = conversion->setting->words;
    const char *meant = synonym(text, length);
    struct guess guess = {.typed = meant ? meant : text, .length = meant ? strlen(meant) : length};
    for (int i = 0; words[i]; i++) {
        if (same_word(text, length, words[i])) {
            *index = i;
            return true;
        }
        guess_offer(&guess, words[i]);
    }
    if (guess.best)
        return REFUSE(conversion, "%s is unknown; did you mean \"%s\"? It takes %s",
                      value_phrase(value).text, guess.best, list_words(words).text);
    return REFUSE(conversion, "%s is unknown; give %s", value_phrase(value).text,
                  list_words(words).text);
}

bool convert_flag(const struct conversion *conversion, const struct value *value, bool *flag) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    const struct phrase number = number_phrase(value->number);
    const char *text = value->kind == VALUE_NUMBER ? number.text : value->text;
    const size_t length = text ? trim(&text) : 0;
    for (size_t i = 0; text && i < sizeof words / sizeof *words; i++)
        if (same_word(text, length, words[i])) {
            *flag = i % 2;
            return true;
        }
    return refuse_value(conversion, value);
}

static bool check_text(const struct conversion *conversion, const char *text) {
    const enum setting_type type = conversion->setting->type;
    const bool is_path = type != TYPE_NAME && type != TYPE_TEXT;
    const int limit = is_path ? LIMIT_PATH_BYTES : LIMIT_NAME_BYTES;
    if (strlen(text) > (size_t)limit)
        return REFUSE(conversion, "the name is longer than the limit of %d bytes; shorten it",
                      limit);
    if (!*skip_spaces(text))
        return REFUSE(conversion, "the name is empty; give one, or remove the key");
    if (has_control_character(text))
        return REFUSE(conversion, "`%s` holds a line break or a control character; remove it",
                      excerpt(text, SIZE_MAX).text);
    return is_path || is_utf8(text) ||
           REFUSE(conversion, "`%s` is not UTF-8; use that", excerpt(text, SIZE_MAX).text);
}

char *convert_text(const struct conversion *conversion, const struct value *value) {
    if (value->kind != VALUE_TEXT) {
        refuse_value(conversion, value);
        return NULL;
    }
    const char *text = value->text;
    if (!check_text(conversion, text))
        return NULL;
    if (conversion->setting->type == TYPE_INPUT)
        return source_relative_path(value->location.base, text, conversion->error);
    if (conversion->setting->type != TYPE_NAME)
        return text_copy(text, strlen(text), conversion->error);
    const size_t length = trim(&text);
    char *name = text_copy(text, length, conversion->error);
    for (size_t i = 0; name && i < length; i++)
        name[i] = fold(name[i]);
    return name;
}
