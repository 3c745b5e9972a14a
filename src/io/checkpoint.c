#include "io/checkpoint.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

/* The first line of `text` that starts with these `length` bytes; or NULL. */
static const char *find_line(const char *text, const char *start, size_t length) {
    for (; *text; text = next_line(text))
        if (strncmp(text, start, length) == 0)
            return text;
    return NULL;
}

static bool fail_other_problem(const char *saved, const char *ours, struct error *error) {
    return FAIL_INPUT(error,
                      "the checkpoint is of another problem: it has \"%.*s\" where this one has "
                      "\"%.*s\"; undo the change, or give the file as equation.initial",
                      (int)fmin((double)strcspn(saved, "\n"), 200), saved,
                      (int)fmin((double)strcspn(ours, "\n"), 200), ours);
}

/* A name with two values says more than lines that one of the two lacks. */
bool checkpoint_has_identity(const struct checkpoint_reader *reader, const char *ours,
                             struct error *error) {
    const char *saved = reader->identity;
    size_t line = 0;
    for (size_t at = 0; saved[at] == ours[at]; at++) {
        if (!saved[at])
            return true;
        if (saved[at] == '\n')
            line = at + 1;
    }
    for (const char *now = ours + line; *now; now = next_line(now)) {
        const char *then = find_line(saved + line, now, strcspn(now, "=\n") + 1);
        if (then && strncmp(then, now, (size_t)(next_line(now) - now)) != 0)
            return fail_other_problem(then, now, error);
    }
    return fail_other_problem(saved + line, ours + line, error);
}

bool checkpoint_state(const struct checkpoint_reader *reader, const char *name, double *value) {
    char start[128];
    snprintf(start, sizeof start, "%s = ", name);
    const char *line = find_line(reader->state, start, strlen(start));
    return line && number_parse(line + strlen(start), strcspn(line + strlen(start), "\n"), value);
}

bool checkpoint_history(const struct checkpoint_reader *reader, struct history *history,
                        struct error *error) {
    const struct history *saved = &reader->history;
    const int kept =
        saved->probes == history->probes ? history_columns(saved) : HISTORY_FIRST_PROBE;
    for (int64_t i = 0; i < saved->records; i++) {
        double *record = history_append(history, error);
        if (!record)
            return false;
        for (int column = 0; column < history_columns(history); column++)
            record[column] =
                column < kept ? saved->values[i * history_columns(saved) + column] : NAN;
    }
    return true;
}

bool checkpoint_read(const struct checkpoint_reader *reader, int64_t first_row, int64_t rows,
                     double *values, int64_t stride, struct error *error) {
    const struct field_reader *field = reader->field;
    return field->type->read(field, first_row, rows, values, stride, error) ||
           reader_fail(field->path, error);
}

void checkpoint_close(struct checkpoint_reader *reader) {
    field_reader_close(reader ? reader->field : NULL);
}
