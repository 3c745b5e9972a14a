/* Finds where a file's numbers start, and what separates them. */
#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "io/text/cells.h"
#include "io/text/records.h"

enum { MAX_TITLE_LINES = 10000, LINE_ALLOWANCE = 1 << 20, CELL_ALLOWANCE = 64 };

/* A line as one separator splits it. */
struct census {
    char separator;
    int64_t cells; /* Up to the last that is not empty. */
    int64_t numbers, words;
    bool starts_empty;
};

static struct census take_census(const char *line, char separator) {
    struct census census = {.separator = separator};
    struct cells cells = cells_of(line, separator);
    for (int64_t column = 1; cells_next(&cells); column++) {
        if (cells.length == 0) {
            census.starts_empty |= column == 1;
            continue;
        }
        census.cells = column;
        double value = 0;
        if (number_parse(cells.text, cells.length, &value))
            census.numbers++;
        else
            census.words++;
    }
    return census;
}

static bool is_record(struct census census, int64_t columns) {
    if (census.words == 0 && census.numbers >= (columns > 1 ? 2 : 1))
        return true;
    return census.cells == columns && census.numbers > census.words;
}

/* Data frames are saved with an empty corner, then names above and labels beside the values. */
static bool is_frame_heading(struct census census, int64_t columns) {
    return census.starts_empty && census.cells == columns + 1 &&
           census.numbers + census.words == columns;
}

static bool beats(struct census census, struct census best) {
    return census.words != best.words ? census.words < best.words : census.numbers > best.numbers;
}

/* Whether the line settles the dialect. */
static bool recognise(const struct lines *lines, int64_t columns, struct dialect *dialect) {
    static const char separators[] = {';', ',', BLANKS, '\t', '|'};
    struct census best = {0};
    for (size_t i = 0; i < sizeof separators; i++) {
        const struct census census = take_census(lines->text.bytes, separators[i]);
        if (is_frame_heading(census, columns) && columns > 1) {
            best = census;
            dialect->labelled = true;
            break;
        }
        if (is_record(census, columns) && (!best.separator || beats(census, best)))
            best = census;
    }
    dialect->separator = best.separator;
    dialect->first = dialect->labelled ? lines->next : lines->place;
    return best.separator != 0;
}

/* If the next line starts empty too, the table merely begins in the second column. */
static enum text_step check_indentation(struct lines *lines, struct dialect *dialect,
                                        struct error *error) {
    const struct text_place heading = lines->place;
    const bool has_names = take_census(lines->text.bytes, dialect->separator).words > 0;
    const enum text_step step = lines_next(lines, error);
    if (step != TEXT_READ)
        return step;
    const struct census next = take_census(lines->text.bytes, dialect->separator);
    dialect->indented = next.starts_empty && next.cells > 0;
    if (dialect->indented && !has_names)
        dialect->first = heading;
    return step;
}

static size_t longest_line(const struct shape *grid) {
    const int64_t longest = grid->size[0] > grid->size[1] ? grid->size[0] : grid->size[1];
    return (size_t)(LINE_ALLOWANCE + CELL_ALLOWANCE * longest);
}

bool dialect_detect(const struct field_reader *reader, int64_t columns, const struct shape *grid,
                    struct dialect *dialect, struct error *error) {
    *dialect = (struct dialect){.max_line = longest_line(grid)};
    if (!detect_encoding(reader, &dialect->encoding, error))
        return false;
    struct records start = records_at(reader, dialect, (struct text_place){0, 1}, 0);
    struct lines *lines = &start.lines;
    enum text_step step = lines_next(lines, error);
    while (step == TEXT_READ && !recognise(lines, columns, dialect) &&
           lines->place.line <= MAX_TITLE_LINES)
        step = lines_next(lines, error);
    if (dialect->labelled)
        step = check_indentation(lines, dialect, error);
    records_release(&start);
    if (step == TEXT_FAILED)
        return false;
    if (step == TEXT_ENDED || !dialect->separator)
        return FAIL_INPUT(error,
                          "%s: found no row of numbers in its first %" PRId64 " lines; write plain "
                          "numbers, separated by commas, semicolons, tabs or spaces",
                          reader->path, lines->place.line - 1);
    return true;
}
