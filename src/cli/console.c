#include "cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool silent;
static bool status_shown;
static int ranks = 1;
static int write_failure = EIO;

void console_open(void) {
    /* Otherwise an output file could take a closed stream's number, and receive our text. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            _exit(EXIT_MACHINE);
    /* A reader that went away, or a limit on file size, must not end a run before its outputs. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void console_join_ranks(int rank, int count) {
    ranks = count;
    silent = rank != 0;
    if (silent && !freopen("/dev/null", "w", stdout))
        _exit(EXIT_MACHINE);
}

int console_ranks(void) {
    return ranks;
}

bool console_flush(void) {
    if (fflush(stdout) == 0)
        return true;
    write_failure = errno;
    return false;
}

int console_close(int status) {
    console_flush();
    if (!ferror(stdout))
        return status;
    if (write_failure != EPIPE) /* The reader, such as `head`, has what it wanted. */
        complain(0, "cannot write to standard output: %s", strerror(write_failure));
    return status ? status : EXIT_MACHINE;
}

/* Editors jump to a line that starts with `file:line:`, so such a message goes out bare. */
static bool starts_with_place(const char *message) {
    const char *colon = strchr(message, ':');
    const size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    return digits > 0 && colon[1 + digits] == ':';
}

int complain(int status, const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    console_status(NULL);
    console_flush();
    if (!silent)
        fprintf(stderr, "%s%s\n", starts_with_place(message) ? "" : "poisson: ", message);
    return status;
}

int complain_of(const poisson_simulation *simulation, poisson_code code) {
    return code == POISSON_OK ? 0 : complain((int)code, "%s", poisson_message(simulation));
}

void console_note(void *context, const char *text) {
    (void)context;
    console_status(NULL);
    if (!silent)
        fprintf(stderr, "note: %s\n", text);
}

bool console_is_terminal(void) {
    return isatty(STDERR_FILENO);
}

/* A line that wrapped could not be redrawn. */
static int terminal_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
}

void console_status(const char *text) {
    if (silent || (!text && !status_shown))
        return;
    if (console_is_terminal()) {
        fprintf(stderr, "\r%.*s\033[K", terminal_width(), text ? text : "");
        status_shown = text != NULL;
    } else if (text) {
        fprintf(stderr, "%s\n", text);
    }
}

static struct figure with_unit(double value, const char *unit) {
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.40s %s", rate_figure(value).text, unit);
    return figure;
}

struct figure duration_figure(double seconds) {
    if (seconds < 1)
        return with_unit(seconds * 1e3, "ms");
    if (seconds < 120)
        return with_unit(seconds, "s");
    if (seconds < 7200)
        return with_unit(seconds / 60, "min");
    return seconds < 172800 ? with_unit(seconds / 3600, "h") : with_unit(seconds / 86400, "days");
}

struct figure bytes_figure(double bytes) {
    if (bytes < 1e9)
        return bytes < 1e6 ? with_unit(bytes / 1e3, "kB") : with_unit(bytes / 1e6, "MB");
    return bytes < 1e12 ? with_unit(bytes / 1e9, "GB") : with_unit(bytes / 1e12, "TB");
}

struct figure rate_figure(double rate) {
    struct figure figure;
    const int decimals = rate > 0 ? (int)fmin(fmax(2 - floor(log10(rate)), 0), 6) : 0;
    snprintf(figure.text, sizeof figure.text, "%.*f", decimals, rate);
    return figure;
}

struct figure block_figure(const int block[3]) {
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, block[2] > 1 ? "%d x %d x %d" : "%d x %d", block[0],
             block[1], block[2]);
    return figure;
}

const char *backend_name(poisson_backend backend) {
    return backend == POISSON_CUDA ? "cuda" : "cpu";
}

const char *precision_name(poisson_precision precision) {
    return precision == POISSON_FLOAT32 ? "float32" : "float64";
}

json_t *json_figure(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

void json_append(json_t **array, json_t *item) {
    if (json_array_append_new(*array, item) == 0)
        return;
    json_decref(*array);
    *array = NULL;
}

int print_json(json_t *object) {
    char *text = json_dumps(object, 0);
    json_decref(object);
    if (!text)
        return complain(EXIT_MACHINE, "cannot print JSON: a name or a path is not UTF-8, or memory "
                                      "ran out; rename it, or leave out --json");
    puts(text);
    free(text);
    return 0;
}
