/* A field on its way into a new workspace. If the new settings are refused it waits on the host
 * until they are mended, so that a mistake does not cost the run.
 */
#ifndef API_SAVED_FIELD_H
#define API_SAVED_FIELD_H

#include "study/study.h"

struct saved_field {
    poisson_array values;    /* Its data are NULL if there is none. */
    struct backend *backend; /* Whose memory it is in; NULL for the host's, as between calls. */
    struct mesh mesh;
    bool has_voids;
    bool transient;
    bool running; /* The run can go on from `position`. */
    struct position position;
};

/* Whether each rank's part of a field on one mesh fits the other. */
bool meshes_share_fields(const struct mesh *old, const struct mesh *next, int ranks);

/* Copies a study's field into the memory of `backend`, or the host's if that is NULL. Collective,
 * as are the next two. */
bool saved_field_take(struct saved_field *saved, const struct study *study, struct backend *backend,
                      struct error *error);
/* Copies it into a study, if there is one. */
bool saved_field_give(const struct saved_field *saved, const struct study *study,
                      struct error *error);
/* Moves it to the host, since the mended settings may name another back end; or drops it. */
void saved_field_shelve(struct saved_field *saved, const struct comm *comm);

void saved_field_drop(struct saved_field *saved);

#endif
