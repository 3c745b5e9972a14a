/* b for many steps to come, on the patches where it is not simply the loaded b, or the source's
 * profile times its factor: along sides, and around regions. It needs one rank, and nothing here is
 * collective. */
#ifndef ASSEMBLE_SOURCE_TABLE_H
#define ASSEMBLE_SOURCE_TABLE_H

#include "assemble/source.h"
#include "operations/box_list.h"

enum { MOST_TABLE_ROWS = 513 };

/* All zeros is a valid start. */
struct source_table {
    struct box_list patches;
    int rows; /* That there is room for. */

    /* From source_table_fill(), for each row. */
    char *values; /* In the back end's memory: b at the patches' points, in its precision. */
    size_t row_bytes;
    double factors[MOST_TABLE_ROWS]; /* Of a factored source. */

    /* The rest is the table's own. */
    const struct kept_source *kept[MOST_LISTED_BOXES];
    char *memory, *pinned;
    size_t memory_bytes, pinned_bytes;
};

/* Finds the patches of a loaded source. False if there are too many, or if some data can only be
 * had one step at a time. */
bool source_table_plan(struct source_table *table, const struct problem *problem);

/* Makes room for a whole number of passes of `depth` steps, and for one row more. False if memory
 * is short. It allocates only to grow. */
bool source_table_reserve(struct source_table *table, const struct problem *problem, int depth);

/* Enqueues the rows for the steps from `times[k]` to `times[k + 1]`. False, or a raised flag in the
 * back end's memory, says that problem_refresh_source() might refuse the data of one of them. Wait
 * for the back end before the next call. */
bool source_table_fill(struct source_table *table, const struct problem *problem,
                       const double *times, int rows, int *stop);

void source_table_close(struct source_table *table, struct backend *backend);

#endif
