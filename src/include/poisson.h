/* libpoisson: Poisson and diffusion problems on 2D and 3D grids.
 *
 * Create a simulation, give it settings and fields, solve, and read the field and the report. The
 * library never prints or exits, and keeps no state outside its simulations. Use each from one
 * thread at a time; separate simulations work on separate threads.
 *
 * Strings and structures that the library returns belong to the simulation. Unless a function says
 * otherwise, they last until the next call of that function or poisson_destroy(). Such structures
 * gain members at the end in later releases, so reach them only through the pointer you are given.
 * Sizes, strides and coordinates are always listed x first.
 */
#ifndef POISSON_H
#define POISSON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ## Simulations and errors */

/** Whether a call worked. Why a solve stopped is no error: the report says that. */
typedef enum poisson_code {
    POISSON_OK = 0,
    POISSON_ERROR_MACHINE = 1, /**< No such device, out of memory, cannot write. */
    POISSON_ERROR_INPUT = 2    /**< A bad file, value or call. */
} poisson_code;

/** The type of a field's values. Whole numbers are for given labels and masks, not for results. */
typedef enum poisson_precision {
    POISSON_FLOAT64 = 0,
    POISSON_FLOAT32 = 1,
    POISSON_UINT8 = 2,
    POISSON_INT32 = 3,
    POISSON_INT64 = 4
} poisson_precision;

/** A kind of processor, and of memory. */
typedef enum poisson_backend { POISSON_CPU = 0, POISSON_CUDA = 1 } poisson_backend;

/** One problem, with its settings, fields and results. */
typedef struct poisson_simulation poisson_simulation;

/** A simulation with the default settings, or NULL if memory ran out. Every function takes that
 * NULL and fails with POISSON_ERROR_MACHINE, so checking the first call is enough. */
poisson_simulation *poisson_create(void);

/** Frees the simulation and everything that it returned. */
void poisson_destroy(poisson_simulation *simulation);

/** What the latest failed call has to say: where, the cause and the remedy. Never NULL. A
 * simulation stays usable after a failure. */
const char *poisson_message(const poisson_simulation *simulation);

/** The library's release, such as "2.0.0". */
const char *poisson_version(void);

/** The optional parts in this build, separated by spaces: any of "cuda mpi hdf5 png tiff cairo". */
const char *poisson_features(void);

/* ## Settings */

/** Reads a .cfg file. Its keys replace earlier values, and other keys keep theirs. */
poisson_code poisson_read_file(poisson_simulation *simulation, const char *path);

/** The same from text. Files that it names are relative to the working directory. */
poisson_code poisson_read_text(poisson_simulation *simulation, const char *text);

/** Sets one key as `--set` does: ("grid.size", "[65, 65]"), ("equation.source", "sin(x)"). Values
 * are checked here; whether they fit together is checked when they are first used. NULL restores
 * the default. */
poisson_code poisson_set(poisson_simulation *simulation, const char *key, const char *value);

/** The same, with a place such as "--set" or "input.dat:12" that messages about the key name. */
poisson_code poisson_set_from(poisson_simulation *simulation, const char *place, const char *key,
                              const char *value);

/** Sets a key, or a constant field, to a number, with no rounding. */
poisson_code poisson_set_number(poisson_simulation *simulation, const char *key, double value);

/** Sets a key that takes several numbers, such as `grid.size` or `kernel.block`. */
poisson_code poisson_set_numbers(poisson_simulation *simulation, const char *key,
                                 const double *values, int count);

/** The value of a key, given or default, as text that poisson_set() takes; empty if it has none. */
poisson_code poisson_get(poisson_simulation *simulation, const char *key, const char **value);

/* ## Fields */

/** An array of the caller's. With members left at zero it is dense float64 in host memory:
 * `poisson_array f = {.data = values, .size = {nx, ny}};`. */
typedef struct poisson_array {
    void *data;        /**< The value at the lowest x, y and z. */
    int64_t size[3];   /**< Along x, y and z, fixed points included. 0 counts as 1. */
    int64_t stride[3]; /**< In values, of either sign. All 0 means dense, with x fastest. */
    poisson_precision precision; /**< It need not be the solver's. */
    poisson_backend memory;      /**< POISSON_CUDA for device or managed memory. */
} poisson_array;

/** Takes a field such as `equation.source` or `boundary.x_min.flux` from an array of the grid's
 * size. A side's data may instead have size 1 along that side's axis.
 *
 * The array is borrowed, never written, and must stay valid until the key is set again or the
 * simulation is destroyed. This call reads none of it. Later calls do, and have finished reading
 * when they return:
 *
 * - The source and the data of sides and regions are read by every call that starts or continues a
 *   run, and the first guess by every call that starts from it. Change them in place and solve.
 * - Coefficients, transfers and the shapes of regions may change in place too. Those same calls
 *   take their fingerprint, in one pass at the speed of memory, and set up anew if it differs.
 * - Diagnostics and outputs may read any field, so ask for them before you change an array.
 *
 * On `cuda`, device arrays never pass through the host. */
poisson_code poisson_set_field(poisson_simulation *simulation, const char *key,
                               const poisson_array *array);

/** Copies the current field, fixed points included, into an array of the grid's size. A host array
 * is complete on return; a device array is complete for later work on the simulation's stream. */
poisson_code poisson_get_field(poisson_simulation *simulation, const poisson_array *array);

/** The same for the component of grad u along an axis, of which x is 0. It fails when
 * poisson_get_diagnostics() would. */
poisson_code poisson_get_gradient(poisson_simulation *simulation, int axis,
                                  const poisson_array *array);

/** The same for the flux, `-k grad u`. */
poisson_code poisson_get_flux(poisson_simulation *simulation, int axis, const poisson_array *array);

/** Where the points lie: point i of an even axis is at `origin + i * spacing`. */
typedef struct poisson_grid {
    int dimensions;  /**< 2 or 3. In 2D, sizes along z are 1. */
    int64_t size[3]; /**< As in `grid.size`. */
    double origin[3];
    double spacing[3];           /**< On a graded axis, the mean. */
    int64_t part_start[3];       /**< The first point of this process's arrays: 0 without MPI. */
    int64_t part_size[3];        /**< The size of this process's arrays: `size` without MPI. */
    poisson_precision precision; /**< The solver's. */
    const double *positions[3];  /**< Of all points of a graded axis; NULL for an even one. */
} poisson_grid;

/** The grid of the current settings. It needs no set-up. */
poisson_code poisson_get_grid(poisson_simulation *simulation, const poisson_grid **grid);

/** Orders the simulation's device work after what is already on this cudaStream_t, and later work
 * on the stream after the simulation's. NULL, the default, is the legacy default stream.
 *
 * Unless `kernel.device` is given, set-up takes the calling thread's current device. Every call
 * leaves the current device as it found it. */
poisson_code poisson_set_stream(poisson_simulation *simulation, void *stream);

/* ## Solving */

/** Solves from `equation.initial`, and writes what the `output` group asks for. POISSON_OK means
 * that the run took place: the report's status says whether it converged. If only an output
 * failed, the field and the report are still there.
 *
 * The first run sets up. Later ones reuse that and allocate nothing, if all that changed is the
 * source, the data of sides and regions, the first guess, the tolerance or the iteration limit. */
poisson_code poisson_solve(poisson_simulation *simulation);

/** The same from the last answer; or from `equation.initial` if there is none of this size. */
poisson_code poisson_solve_again(poisson_simulation *simulation);

/** Starts a run without iterating: the field is `equation.initial`, count and time are 0. */
poisson_code poisson_initialise(poisson_simulation *simulation);

/** Starts a run from a checkpoint of the same problem. Go on with poisson_finish(). */
poisson_code poisson_resume(poisson_simulation *simulation, const char *path);

/** Takes `count` more sweeps, cycles or time steps, whatever the tolerance, `max_iterations` and
 * `time.steps` say, but not past `time.end`. Changed settings and data take effect, and the count
 * goes on. Numbered outputs and checkpoints that fall due are written; the final outputs are not.
 */
poisson_code poisson_advance(poisson_simulation *simulation, int64_t count);

/** Continues the run to its end, as poisson_solve() does, and writes the outputs. */
poisson_code poisson_finish(poisson_simulation *simulation);

/** Writes the current field to one file, whose extension gives the format. */
poisson_code poisson_write(poisson_simulation *simulation, const char *path);

/** Writes the files, the history and the checkpoint that the `output` group names, as they stand
 * now. One that fails does not cost the others. */
poisson_code poisson_write_outputs(poisson_simulation *simulation);

/* ## Results */

/** Why a run stopped. */
typedef enum poisson_status {
    POISSON_CONVERGED = 0,      /**< The tolerance is met. */
    POISSON_COMPLETED = 1,      /**< The iterations or time steps that were asked for have run. */
    POISSON_MAX_ITERATIONS = 2, /**< The limit came before the tolerance. */
    POISSON_STAGNATED = 3,      /**< The norm has reached what the precision can hold. */
    POISSON_DIVERGED = 4,       /**< The norm is not finite, or no solution was found. */
    POISSON_INTERRUPTED = 5     /**< The progress callback cancelled the run. */
} poisson_status;

/** The status as the report spells it, such as "max_iterations". */
const char *poisson_status_name(poisson_status status);

/** What the `effective` group finds. An axis that was not solved for has NaN. */
typedef struct poisson_effective {
    double conductivity[3]; /**< Flow times length, over area; 0 where no path crosses. */
    double tortuosity[3];   /**< The mean conductivity over that; NaN where no path crosses. */
    double connected[3];    /**< The share of all voxels that lie on a cluster which crosses. */
    double porosity;        /**< The share of all voxels that conduct. */
    double tensor[3][3];    /**< With periodic sides, where either axis was solved for; else NaN. */
    int periodic;           /**< Whether the sides are. */
} poisson_effective;

/** How a run went, with the values really used. */
typedef struct poisson_report {
    poisson_status status;
    const char *explanation; /**< What fell short, and the remedy. Empty if nothing did. */
    int64_t iterations;      /**< Sweeps, cycles or time steps, from the start of the first run. */
    double norm;             /**< The last value of `solver.norm`; NaN if there is none. */
    double residual;         /**< The relative residual, in float64; NaN if there is none. */
    double tolerance;
    const char *norm_name;    /**< What `norm` is: "error", "residual", "change" or "max_change". */
    const char *method;       /**< "jacobi", "multigrid" or "direct". */
    const char *scheme;       /**< As in `time.scheme`; NULL for a steady problem. */
    double time;              /**< The time reached; 0 for a steady problem. */
    double time_step;         /**< Given or chosen, or the mean if it varies; 0 if steady. */
    int64_t inner_iterations; /**< Implicit steps: the sweeps or cycles of all of them. */
    double removed_mean; /**< What a singular problem took off its source; of several, the most. */
    poisson_precision precision;
    int dimensions;
    int64_t size[3];
    int ranks;
    const char *strategy;
    poisson_backend backend;
    const char *device; /**< The processor's name. */
    int device_index;   /**< The CUDA device; 0 on the CPU. */
    int block[3];
    int depth;
    int threads;           /**< OpenMP threads on each rank. */
    double seconds_setup;  /**< Everything before the first iteration. */
    double seconds_solve;  /**< From the first launch to the confirmed verdict, less outputs. */
    double seconds_output; /**< Writing files, numbered ones and checkpoints included. */
    double glups;          /**< Points times sweeps or cycles, per second, over 1e9. */
    double gigabytes_per_second; /**< As if each sweep went through memory; NaN but for Jacobi. */
    size_t memory;               /**< Bytes that this rank's arrays take on the back end. */
    int64_t active;              /**< The points solved for: neither fixed nor of conductivity 0. */
    int64_t isolated;       /**< Those of them that no fixed value, transfer or reaction reaches. */
    int64_t voids;          /**< The points of conductivity 0, which are NaN in the field. */
    double estimated_error; /**< As `solver.norm = "error"` takes it; NaN if it has not. */
    int64_t outer_iterations; /**< Data that depend on u: the linear problems solved; else 0. */
    const poisson_effective *effective; /**< NULL without the `effective` group. */
} poisson_report;

/** The report of the current run, or NULL if there is none. It costs nothing, and the next call
 * that starts or continues a run changes it. */
const poisson_report *poisson_get_report(const poisson_simulation *simulation);

/** Figures derived from the field. Integrals are per unit depth in 2D. */
typedef struct poisson_diagnostics {
    double error_max; /**< Against `equation.exact`; NaN if that is not given. */
    double error_l2;  /**< The root of the sum of volume times squared error; likewise. */
    double source;    /**< The integral of the source. */
    double reaction;  /**< The integral of `c u`. */
    /** Source plus inflows less reaction: the solve's leftover, or what a transient stores. */
    double imbalance;
    int inflow_count;                /**< The sides from `x_min` on, then the regions. */
    const char *const *inflow_names; /**< One for each inflow. */
    const double *inflows;           /**< Positive into the domain. */
    int probe_count;
    const double *probes;            /**< The field at each of `output.probes`; NaN in a void. */
    const double (*probe_points)[3]; /**< Where each lies. */
    /** Of `u` over a material's volume, or over the surface of a region of any other kind. */
    int region_count;
    const char *const *region_names;
    const double *region_min, *region_max, *region_mean, *region_max_gradient;
    /** The held and the Robin regions, with `output.capacitance`; else 0. */
    int conductor_count;
    const char *const *conductor_names;
    const double *capacitance; /**< `[i * conductor_count + j]`: the inflow at i when j is at 1. */
} poisson_diagnostics;

/** Computes the diagnostics of the current field, in a few passes over it. They last until the run
 * goes on or another starts. Like the calls that write files, it fails once the problem, its data
 * or the method have been set anew, since the field then belongs to another problem. */
poisson_code poisson_get_diagnostics(poisson_simulation *simulation,
                                     const poisson_diagnostics **diagnostics);

/** The report and the diagnostics as the JSON object that `poisson --json` prints. */
poisson_code poisson_get_json(poisson_simulation *simulation, const char **json);

/* ## Many sources */

/** Solves for `count` sources, each in the place of `equation.source`. `source` and `field`
 * describe the first of each, and the next lies a step further on, counted in values. A field may
 * take the place of its own source. Where that is faster, the matrix is factored once for all.
 *
 * It writes no files, changes no setting, and leaves no run. Progress counts the sources. If it is
 * cancelled, those that were not reached are POISSON_INTERRUPTED, and their fields unwritten. */
poisson_code poisson_solve_many(poisson_simulation *simulation, int64_t count,
                                const poisson_array *source, int64_t source_step,
                                const poisson_array *field, int64_t field_step);

/** The report of one source of the latest poisson_solve_many(); NULL if there is no such source. */
const poisson_report *poisson_get_report_of(const poisson_simulation *simulation, int64_t index);

/* ## Sensitivities */

/** Prepares the derivatives of a number J that depends on the field, from its derivative by each
 * value of that. It needs a steady, linear problem that has been solved to its tolerance, with the
 * borrowed arrays as they were. It takes one more solve, and `*report` says how that went. The run
 * and its field stay. Where the field is NaN, `dj_du` is ignored. */
poisson_code poisson_solve_adjoint(poisson_simulation *simulation, const poisson_array *dj_du,
                                   const poisson_report **report);

/** Writes the derivative of that J by the value of a key at each point, into an array of a size
 * that poisson_set_field() takes for it. An array of one value takes their sum, which is the
 * derivative by a number. These are exact for the discrete problem, and 0 in voids.
 *
 * The keys are `equation.source`, `.reaction`, `.conductivity` and `.conductivity.x`; a side's or
 * `boundary.all`'s `value`, `flux`, `transfer` and `ambient`; and those of a region, with its
 * `power`, `source`, `reaction` and `conductivity`. A side or a region alone stands for its value,
 * flux, ambient or power. Any other key, and a derivative that does not exist, is refused. */
poisson_code poisson_get_sensitivity(poisson_simulation *simulation, const char *key,
                                     const poisson_array *array);

/* ## Progress and notes */

/** How far a run has come. */
typedef struct poisson_progress {
    int64_t iterations;  /**< Sweeps, cycles or time steps so far. */
    int64_t limit;       /**< The count at which the run ends at the latest. */
    double norm;         /**< The latest value or estimate; NaN if there is none. */
    double tolerance;    /**< What it must reach. */
    double time;         /**< The time reached; 0 for a steady problem. */
    double seconds;      /**< Spent solving so far. */
    double glups;        /**< The rate so far. */
    double seconds_left; /**< An estimate; NaN if there is none yet. */
} poisson_progress;

/** Returns 0 to go on; anything else ends the run as POISSON_INTERRUPTED, with outputs written. */
typedef int (*poisson_progress_callback)(void *context, const poisson_progress *progress);

/** Calls `callback` during runs, on the calling thread, about every `seconds`; with 0, whenever the
 * solver looks up from its work. It must not call the library on this simulation. NULL removes it.
 */
poisson_code poisson_on_progress(poisson_simulation *simulation, poisson_progress_callback callback,
                                 void *context, double seconds);

/** Receives one remark, with no newline. The text lasts until the callback returns. */
typedef void (*poisson_note_callback)(void *context, const char *text);

/** Calls `callback` with remarks that are no errors: an option that has no effect, a faster method,
 * a checkpoint that failed. It must not call the library on this simulation. NULL removes it. */
poisson_code poisson_on_note(poisson_simulation *simulation, poisson_note_callback callback,
                             void *context);

/* ## Checking a problem */

/** What a run would do. */
typedef struct poisson_plan {
    const char *settings;    /**< Every key with its resolved value, as a .cfg file. */
    size_t memory_needed;    /**< Bytes on the back end, for this rank. */
    size_t memory_available; /**< Bytes that it has free. */
    poisson_backend backend;
    const char *device;
    const char *strategy; /**< What "auto" stands for. Like `block` and `depth`, it needs set-up. */
    int block[3];
    int depth;
    double stable_step; /**< The limit of explicit steps; NaN if steady, or too large. */
    double time_step;   /**< Given or chosen; 0 for a steady problem. */
    int64_t time_steps; /**< Likewise; 0 too if steps are chosen by their error. */
    const char *advice; /**< Names a faster method where Jacobi would take long; else empty. */
} poisson_plan;

/** Validates the problem and its output paths by setting it up, and leaves it initialised. It
 * writes no file. If memory is all that is short, the call fails but `*plan` is still given; after
 * any other failure it is NULL. */
poisson_code poisson_check(poisson_simulation *simulation, const poisson_plan **plan);

/** Draws the regions, the conductivity and the cells in a .png file. Call it after poisson_check(),
 * or after any call that starts a run. */
poisson_code poisson_draw_model(poisson_simulation *simulation, const char *path);

/* ## Strategies */

/** Loads a shared object and lets `kernel.strategy` of this simulation name its strategies. See
 * <poisson_strategy.h> for how to write one. */
poisson_code poisson_load_plugin(poisson_simulation *simulation, const char *path);

/** One strategy on one back end. */
typedef struct poisson_strategy_info {
    const char *name;
    const char *summary;
    poisson_backend backend;
    int uses_block;          /**< Whether it honours `kernel.block`. */
    int uses_depth;          /**< Whether it honours `kernel.depth`. */
    const char *unavailable; /**< Why it cannot run on this machine; NULL if it can. */
} poisson_strategy_info;

/** The strategy at `index`, counting from 0 with the built-ins first; NULL past the last. */
const poisson_strategy_info *poisson_get_strategy(poisson_simulation *simulation, int index);

/** The number of CUDA devices that this build can use here. If it is 0, poisson_message() says why.
 */
int poisson_count_devices(poisson_simulation *simulation);

#ifdef __cplusplus
}
#endif

#endif
