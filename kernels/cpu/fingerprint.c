#include "fingerprint_rows.h"

#include <stdatomic.h>
#include <string.h>

#include "cpu/team.h"

/* The terms of `count` values from offset `start` on. Constant arguments let it vectorise. */
POISSON_INLINE uint64_t sum_terms(const struct fingerprint_rows *rows, int64_t start, int64_t count,
                                  int64_t stride, poisson_precision precision) {
    const char *values = rows->values.origin;
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t offset = start + i * stride;
        uint32_t narrow = 0;
        uint64_t wide = 0;
        if (precision == POISSON_FLOAT32)
            memcpy(&narrow, values + offset * sizeof narrow, sizeof narrow);
        else
            memcpy(&wide, values + offset * sizeof wide, sizeof wide);
        sum += fingerprint_term(wide | narrow, offset, rows->salt);
    }
    return sum;
}

struct fingerprint_job {
    const struct fingerprint_rows *rows;
    int64_t values, pieces;
    _Atomic uint64_t sum;
};

POISSON_INLINE void sum_piece(struct fingerprint_job *job, int64_t piece) {
    const struct fingerprint_rows *rows = job->rows;
    const int64_t width = rows->size[0], stride = rows->stride[0];
    const int64_t end = share_start(job->values, job->pieces, piece + 1);
    uint64_t sum = 0;
    for (int64_t at = share_start(job->values, job->pieces, piece); at < end;) {
        const int64_t x = at % width, count = width - x < end - at ? width - x : end - at;
        const int64_t start = fingerprint_row_start(rows, at / width) + x * stride;
        if (stride != 1)
            sum += sum_terms(rows, start, count, stride, rows->values.precision);
        else if (rows->values.precision == POISSON_FLOAT32)
            sum += sum_terms(rows, start, count, 1, POISSON_FLOAT32);
        else
            sum += sum_terms(rows, start, count, 1, POISSON_FLOAT64);
        at += count;
    }
    job->sum += sum;
}

static void sum_piece_portable(void *job, int64_t piece) {
    sum_piece(job, piece);
}

FOR_AVX2 static void sum_piece_avx2(void *job, int64_t piece) {
    sum_piece(job, piece);
}

FOR_AVX512 static void sum_piece_avx512(void *job, int64_t piece) {
    sum_piece(job, piece);
}

uint64_t cpu_fingerprint_sum(const struct fingerprint_rows *rows, int threads) {
    const int64_t values = rows->size[0] * rows->size[1] * rows->size[2];
    const int team = team_size(threads, values);
    struct fingerprint_job job = {rows, values, team, 0};
    team_share(team, team, WIDEST_FORM(cpu_capability(), sum_piece), &job);
    return job.sum;
}
