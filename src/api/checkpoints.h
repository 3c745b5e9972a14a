/* What a run must keep to go on as if it had never stopped. The calls with an error are collective.
 */
#ifndef API_CHECKPOINTS_H
#define API_CHECKPOINTS_H

#include "io/hdf5/checkpoint_file.h"
#include "study/studies.h"

struct checkpoints {
    const struct notes *notes;
    struct own_files own;         /* Written or resumed from, in any run so far. */
    char *identity;               /* Of the present problem; NULL until one is needed. */
    char *resumed;                /* The file that the run came from; or NULL. */
    struct study_choices choices; /* That file's; or zeros. */
    bool uncut_pictures;          /* That file's identity does not say that they are cut. */
    bool point_samples;           /* Nor that formulas are averaged. */
};

/* To be called when the problem may have changed; and when a new run starts from no file. */
void checkpoints_forget_identity(struct checkpoints *checkpoints);
void checkpoints_forget_file(struct checkpoints *checkpoints);
void checkpoints_release(struct checkpoints *checkpoints);

/* Saves the study, which has been solving for `seconds` in all. */
bool checkpoints_save(struct checkpoints *checkpoints, const char *path, const struct study *study,
                      struct snapshot snapshot, const struct history *history, double seconds,
                      struct error *error);

/* The first step of resuming, before set-up: sets `resumed` and `choices`. */
bool checkpoints_choose_file(struct checkpoints *checkpoints, const char *path,
                             const struct comm *comm, struct error *error);

/* The second: loads field, source and history, and says where the run stood. What the file lacks of
 * the run's norms is NaN. `*touched` says whether the study's field has been written. */
bool checkpoints_load(struct checkpoints *checkpoints, const struct study *study,
                      struct history *history, struct position *position, double *seconds,
                      bool *touched, struct error *error);

#endif
