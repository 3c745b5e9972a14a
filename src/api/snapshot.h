/* Shows the field to a writer on rank 0, which pulls it in a few rows at a time from all ranks. */
#ifndef API_SNAPSHOT_H
#define API_SNAPSHOT_H

#include "io/snapshot.h"
#include "study/study.h"

/* What files say about the study's present field. It has no rows yet, and no annotations. */
struct snapshot snapshot_of(const struct study *study);

typedef bool snapshot_writer(void *context, const struct snapshot *snapshot, struct error *error);

/* Calls `write` on rank 0, while the other ranks serve the rows that it asks for. */
bool snapshot_publish(struct snapshot snapshot, struct problem *problem,
                      const struct solution *solution, snapshot_writer *write, void *context,
                      struct error *error);

#endif
