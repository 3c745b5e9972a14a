#include "fingerprint_rows.h"

#include <stdatomic.h>
#include <string.h>

#include "cpu/team.h"

/* The terms of `count` words from byte `start` on. Constant arguments let it vectorise. */
POISSON_INLINE uint64_t sum_terms(const struct fingerprint_rows *rows, int64_t start, int64_t count,
                                  int64_t stride, int bytes) {
    const uint8_t *values = rows->values.origin;
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t offset = start + i * stride * bytes;
        uint32_t narrow = 0;
        uint64_t wide = 0;
        if (bytes == 1)
            wide = values[offset];
        else if (bytes == sizeof narrow)
            memcpy(&narrow, values + offset, sizeof narrow);
        else
            memcpy(&wide, values + offset, sizeof wide);
        sum += fingerprint_term(wide | narrow, offset, rows->salt);
    }
    return sum;
}

struct fingerprint_job {
    const struct fingerprint_rows *rows;
    int64_t values, pieces, first_piece;
    _Atomic uint64_t sum;
};

/* At a multiple of 8 within its row, so that the sum does not depend on the team's size. */
POISSON_INLINE int64_t piece_start(const struct fingerprint_job *job, int64_t piece) {
    const int64_t start = share_start(job->values, job->pieces, piece);
    return start - start % job->rows->size[0] % 8;
}

POISSON_INLINE void sum_piece(struct fingerprint_job *job, int64_t index) {
    const struct fingerprint_rows *rows = job->rows;
    const int64_t piece = job->first_piece + index;
    const int64_t width = rows->size[0], stride = rows->stride[0];
    const int64_t end = piece_start(job, piece + 1);
    const int bytes = given_bytes(rows->values.precision);
    uint64_t sum = 0;
    for (int64_t at = piece_start(job, piece); at < end;) {
        const int64_t x = at % width, count = width - x < end - at ? width - x : end - at;
        const int64_t start = (fingerprint_row_start(rows, at / width) + x * stride) * bytes;
        /* Values that follow each other are taken eight bytes at a time. */
        const int64_t words = stride == 1 ? count * bytes / 8 : 0;
        sum += sum_terms(rows, start, words, 1, 8) +
               sum_terms(rows, start + 8 * words, count - 8 * words / bytes, stride, bytes);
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

uint64_t cpu_fingerprint_sum(const struct fingerprint_rows *rows, int threads, int slice,
                             int slices) {
    const int64_t values = rows->size[0] * rows->size[1] * rows->size[2];
    const int team = team_size(threads, values / slices);
    struct fingerprint_job job = {rows, values, (int64_t)team * slices, (int64_t)team * slice, 0};
    team_share(team, team, WIDEST_FORM(cpu_capability(), sum_piece), &job);
    return job.sum;
}
