/* What set-up builds on a back end, and every later run reuses. */
#ifndef API_WORKSPACE_H
#define API_WORKSPACE_H

#include "api/job.h"
#include "study/adjoint.h"
#include "study/batch.h"

/* Changes of the settings that a workspace cannot follow. */
enum { CHANGED_WORKSPACE = CHANGED_OPERATOR | CHANGED_METHOD | CHANGED_KERNEL | CHANGED_TIME };

/* Bytes on the back end, for one rank. */
struct demand {
    size_t needed, available;
};

/* Its parts point at each other, so it must stay where it was built. */
struct workspace {
    bool ready;
    struct partition partition;
    struct problem problem;
    struct study study;
    struct batch batch;
    struct adjoint adjoint;
    const struct method *wanted; /* By the job that it was built for. */
    double resumed_step;         /* Likewise. */
    struct demand demand;        /* Known also after a build that failed for lack of memory. */

    /* Of the caller's arrays that the operator was built from: on the host, and on the device. */
    uint64_t fingerprints[2];
    struct late_check {
        bool wanted;
        int slices_done;
        uint64_t sum;
    } late;

    bool source_loaded; /* The source is that of the settings last used, at the run's time. */
    bool advised;
    int64_t runs; /* That have begun on it. */
};

/* What a workspace is built from. All of it must outlive the workspace. */
struct foundation {
    const struct settings *settings;
    const struct job *job;
    const struct comm *comm;
    struct backend *backend;
    const struct registry *registry;
    const struct notes *notes;
};

/* Cuts the grid into slabs. It allocates nothing and is not collective. */
bool split_grid(struct partition *partition, const struct model *model, const struct comm *comm,
                struct error *error);

/* Checks that memory suffices before it allocates. Collective. After a failure nothing is held. */
bool workspace_build(struct workspace *work, const struct foundation *foundation,
                     struct error *error);
/* Takes a workspace that is zeroed or built, and leaves it zeroed. */
void workspace_release(struct workspace *work);

/* Whether a job calls for another method, scheme or step than the workspace has. */
bool workspace_lacks_choices(const struct workspace *work, const struct job *job);

/* Whether `auto` should choose anew, if as many runs are to come as there have been. */
bool workspace_is_outgrown(const struct workspace *work);

/* Whether any rank's arrays of coefficients have changed since the build, but for those that are
 * left to a late check. Collective. */
bool workspace_arrays_differ(const struct workspace *work);

/* As method_advise(). */
void workspace_advise(const struct workspace *work, char *text, size_t size);

#endif
