#include "cli/bench_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/console.h"

static const char *precision_name(const poisson_timing *timing) {
    return timing->precision == POISSON_FLOAT32 ? "float32" : "float64";
}

static void print_number_member(const char *name, double value) {
    printf(", \"%s\": ", name);
    if (isfinite(value))
        printf("%.17g", value);
    else
        fputs("null", stdout);
}

static void print_object(const struct table *table, const poisson_timing *timing) {
    const bool triad = timing->kind == POISSON_BENCH_TRIAD;
    if (table->rows == 0) {
        printf("{\"backend\": \"%s\"", backend_name(timing->backend));
        print_text_member("device_name", timing->device);
        printf(", \"threads\": %d, \"results\": [", timing->threads);
    }
    printf("%s\n{\"case\": \"%s\"", table->rows ? "," : "", triad ? "triad" : timing->name);
    print_text_member("formula", triad ? timing->name : NULL);
    print_text_member("precision", precision_name(timing));
    for (int axis = 0; axis < timing->dimensions; axis++)
        printf("%s%" PRId64, axis ? ", " : ", \"size\": [", timing->size[axis]);
    putchar(']');
    print_text_member("strategy", timing->strategy);
    if (timing->strategy)
        printf(", \"block\": [%d, %d, %d], \"depth\": %d, \"auto\": %s", timing->block[0],
               timing->block[1], timing->block[2], timing->depth,
               timing->is_auto ? "true" : "false");
    print_text_member("kernel", timing->kernel);
    print_text_member("skipped", timing->skipped);
    print_text_member("failure", timing->failure);
    print_number_member("cycles", timing->cycles ? (double)timing->cycles : NAN);
    print_number_member("residual", timing->residual);
    print_number_member("seconds", timing->seconds);
    print_number_member("spread", timing->spread);
    print_number_member("glups", timing->glups);
    print_number_member("gigabytes_per_second", timing->gigabytes_per_second);
    print_number_member("triad_ratio", timing->triad_ratio);
    putchar('}');
}

static void print_verdict(const poisson_timing *timing) {
    printf("  %5.1f%%  %s%s\n", 100 * timing->spread, timing->failure ? "WRONG: " : "right",
           timing->failure ? timing->failure : "");
}

static void print_triad(const struct table *table, const poisson_timing *timing) {
    if (table->rows == 0)
        printf("\n%-16s  %-9s  %9s  %7s  %6s  check\n", "triad", "precision", "each array", "GB/s",
               "spread");
    const double bytes = (double)timing->size[0] * (timing->precision == POISSON_FLOAT32 ? 4 : 8);
    printf("%-16s  %-9s  %10s  ", timing->name, precision_name(timing), bytes_figure(bytes).text);
    if (timing->skipped) {
        printf("skipped: %s\n", timing->skipped);
        return;
    }
    printf("%7s", rate_figure(timing->gigabytes_per_second).text);
    print_verdict(timing);
}

static void print_variant(const poisson_timing *timing) {
    const int64_t *size = timing->size;
    const int *block = timing->block;
    char grid[80], strategy[80] = "", shape[48] = "";
    snprintf(grid, sizeof grid, timing->dimensions == 3 ? "%dx%dx%d" : "%dx%d", (int)size[0],
             (int)size[1], (int)size[2]);
    printf("%-9s  %-11s  %-9s  ", timing->name, grid, precision_name(timing));
    if (!timing->strategy)
        return;
    snprintf(strategy, sizeof strategy, "%s%s", timing->strategy, timing->is_auto ? " (auto)" : "");
    snprintf(shape, sizeof shape, block[2] > 1 ? "%dx%dx%d" : "%dx%d", block[0], block[1],
             block[2]);
    printf("%-12s  %-10s  %5d  ", strategy, shape, timing->depth);
}

static void print_row(struct table *table, const poisson_timing *timing) {
    if (!table->has_heading)
        printf("\n%-9s  %-11s  %-9s  %-12s  %-10s  %5s  %8s  %8s  %8s  %6s  check\n", "case",
               "size", "precision", "strategy", "block", "depth", "GLUP/s", "GB/s", "of triad",
               "spread");
    table->has_heading = true;
    print_variant(timing);
    if (timing->skipped) {
        printf("skipped: %s\n", timing->skipped);
        return;
    }
    if (isnan(timing->gigabytes_per_second)) {
        char solve[96];
        snprintf(solve, sizeof solve, "%s for %" PRId64 " cycle%s",
                 duration_figure(timing->seconds).text, timing->cycles,
                 timing->cycles == 1 ? "" : "s");
        printf("%28s", solve);
    } else {
        printf("%8s  %8s  %8s", rate_figure(timing->glups).text,
               rate_figure(timing->gigabytes_per_second).text,
               isnan(timing->triad_ratio) ? "" : rate_figure(timing->triad_ratio).text);
    }
    print_verdict(timing);
}

static void print_text(struct table *table, const poisson_timing *timing) {
    if (table->rows == 0)
        printf(timing->threads ? "%s, %s, %d thread%s\n" : "%s, %s\n",
               backend_name(timing->backend), timing->device, timing->threads,
               timing->threads == 1 ? "" : "s");
    if (timing->kind == POISSON_BENCH_TRIAD)
        print_triad(table, timing);
    else
        print_row(table, timing);
}

int table_add(void *context, const poisson_timing *timing) {
    struct table *table = context;
    if (table->json)
        print_object(table, timing);
    else if (!table->quiet)
        print_text(table, timing);
    table->rows++;
    if (timing->kind == POISSON_BENCH_PROBLEM && !timing->skipped && !timing->failure) {
        if (timing->is_auto)
            table->auto_seconds = timing->seconds;
        if (!table->fastest[0] || timing->seconds < table->fastest_seconds) {
            table->fastest_seconds = timing->seconds;
            snprintf(table->fastest, sizeof table->fastest, "%s", timing->kernel);
        }
    }
    return !console_flush(); /* Nobody is reading. */
}

void table_end(const struct table *table, bool ok) {
    if (table->json && table->rows > 0) {
        fputs("\n]", stdout);
        print_text_member("fastest", table->fastest[0] ? table->fastest : NULL);
        printf(", \"ok\": %s}\n", ok ? "true" : "false");
    }
    if (table->json || !table->fastest[0])
        return;
    if (!table->quiet && table->auto_seconds > table->fastest_seconds)
        printf("\nThe fastest, at %.2f times the speed of \"auto\":\n",
               table->auto_seconds / table->fastest_seconds);
    else if (!table->quiet)
        puts("\nThe fastest:");
    puts(table->fastest);
}
