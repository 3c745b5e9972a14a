#include "cpu/blocks.h"

struct walk_job {
    const poisson_pass *pass;
    block_walk *walk;
    int64_t blocks, runs;
};

static void walk_run(void *context, int64_t run) {
    const struct walk_job *job = context;
    const double part = job->walk(job->pass, share_start(job->blocks, job->runs, run),
                                  share_start(job->blocks, job->runs, run + 1));
    if (job->pass->measure != POISSON_MEASURE_NONE)
        job->pass->partials[run] = part;
}

int64_t walk_blocks(const poisson_pass *pass, int64_t blocks, block_walk *walk) {
    struct walk_job job = {pass, walk, blocks, blocks < MAX_PIECES ? blocks : MAX_PIECES};
    if (!*pass->stop)
        team_share(team_size(pass->threads, box_points(pass->box)), job.runs, walk_run, &job);
    return job.runs;
}
