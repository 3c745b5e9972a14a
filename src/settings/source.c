#include "settings/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "base/limits.h"
#include "base/text.h"

/* Returns the number of lines. */
static int unify_line_ends(char *text) {
    int lines = 1;
    char *out = text;
    for (; *text; text++) {
        text += text[0] == '\r' && text[1] == '\n';
        *out = (char)(*text == '\r' ? '\n' : *text);
        lines += *out++ == '\n';
    }
    *out = '\0';
    return lines;
}

char *source_decode(const char *name, const char *bytes, size_t size, size_t *budget,
                    struct error *error) {
    if (size > *budget) {
        error_set(error, POISSON_ERROR_INPUT,
                  "%s: the settings are longer than the limit of %d MiB; put large data in files "
                  "of their own, as { file = \"k.npy\"; }",
                  name, LIMIT_TEXT_BYTES >> 20);
        return NULL;
    }
    *budget -= size;
    /* A NUL is refused even in a comment: the zeros of a damaged file may stand for settings. */
    const struct encoding encoding = encoding_detect(bytes, size);
    const size_t sound = encoding.unit == 1 && size > 0 ? strnlen(bytes, size) : size;
    char *text = encoding_decode(encoding, bytes, sound, error);
    const int lines = text ? unify_line_ends(text) : 0;
    if (!text || sound == size)
        return text;
    free(text);
    error_set(error, POISSON_ERROR_INPUT, "%s:%d: a NUL byte: " ENCODING_REFUSAL, name, lines);
    return NULL;
}

static char *refuse_file(const char *path, int cause, struct error *error) {
    error_set(error, cause == ENOMEM ? POISSON_ERROR_MACHINE : POISSON_ERROR_INPUT,
              "%s: cannot be read: %s; give the path of a .cfg file", path, strerror(cause));
    return NULL;
}

/* It reads to the end rather than ask for the size, so that pipes work too. */
char *source_read(const char *path, size_t *budget, struct error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return refuse_file(path, errno, error);
    char *bytes = allocate(*budget + 1, 1, error);
    char *text = NULL;
    if (bytes) {
        const size_t size = fread(bytes, 1, *budget + 1, file);
        text = ferror(file) ? refuse_file(path, errno, error)
                            : source_decode(path, bytes, size, budget, error);
    }
    free(bytes);
    fclose(file);
    return text;
}

/* Standard input and pipes have no directory that inputs could lie in. */
static bool is_stream(const char *path) {
    struct stat status;
    return prefix_length(path, "/dev/std") || prefix_length(path, "/dev/fd/") ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

char *source_relative_path(const struct origin *origin, const char *path, struct error *error) {
    const char *base =
        origin->line > 0 && *path != '/' && !is_stream(origin->place) ? origin->place : "";
    const int directory = strchr(base, '/') ? (int)(strrchr(base, '/') - base) + 1 : 0;
    const size_t size = (size_t)directory + strlen(path) + 1;
    char *joined = allocate(size, 1, error);
    if (joined)
        snprintf(joined, size, "%.*s%s", directory, base, path);
    return joined;
}
