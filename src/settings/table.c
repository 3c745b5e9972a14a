#include "settings/table.h"

#include <limits.h>
#include <math.h>

#include "base/limits.h"
#include "base/text.h"
#include "poisson_strategy.h"

#define IN_SETTINGS(member, key)                                                                   \
    offsetof(struct settings, member), offsetof(struct settings, origins[key])
#define FIELD_IN(holder, member)                                                                   \
    TYPE_FIELD, offsetof(struct holder, member),                                                   \
        offsetof(struct holder, member) + offsetof(struct field, origin)
#define GROUP(key) TYPE_GROUP, 0, offsetof(struct settings, origins[key]), 0, NULL
#define SIDE(index)                                                                                \
    TYPE_SIDE, offsetof(struct settings, named_sides[index]),                                      \
        offsetof(struct settings, named_sides[index].origin), CHANGED_DATA, NULL
#define WORDS(...)                                                                                 \
    .words = (const char *const[]) {                                                               \
        __VA_ARGS__, NULL                                                                          \
    }
#define POSITIVE .most = INFINITY, .flags = ABOVE_LEAST
#define NOT_NEGATIVE .most = INFINITY

_Static_assert(sizeof(enum centering) == sizeof(int), "words are stored as int");

const char *const side_names[] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max", "all"};

/* clang-format off */
const struct setting file_members[] = {
    {"file", TYPE_INPUT, offsetof(struct field, path), NO_ORIGIN, 0, NULL,
     .help = "The array's file, relative to the file that names it."},
    {"dataset", TYPE_TEXT, offsetof(struct field, dataset), NO_ORIGIN, 0, NULL,
     .help = "The array's path inside an HDF5 file."},
    {"range", TYPE_RANGE, offsetof(struct field, range), NO_ORIGIN, 0, NULL,
     .help = "What black and white stand for in a picture."},
    {0}};

static const struct setting grid_members[] = {
    {"size", TYPE_SIZE, IN_SETTINGS(grid.size, KEY_GRID_SIZE), CHANGED_OPERATOR, NULL,
     "Required. Nodes (at least 3, both ends included) or cells along x, y and, in 3D, z.",
     .least = 1, .most = LIMIT_AXIS_POINTS},
    {"x", TYPE_INTERVAL, IN_SETTINGS(grid.box[0], KEY_GRID_X), CHANGED_OPERATOR, "[0, 1]",
     .help = "The ends of the box along x."},
    {"y", TYPE_INTERVAL, IN_SETTINGS(grid.box[1], KEY_GRID_Y), CHANGED_OPERATOR, "[0, 1]",
     .help = "The ends of the box along y."},
    {"z", TYPE_INTERVAL, IN_SETTINGS(grid.box[2], KEY_GRID_Z), CHANGED_OPERATOR, "[0, 1]",
     .help = "The ends of the box along z."},
    {"centering", TYPE_WORD, IN_SETTINGS(grid.centering, KEY_GRID_CENTERING), CHANGED_OPERATOR,
     "node", "Where the values lie. Piecewise data, such as materials, belong on cells.",
     WORDS("node", "cell")},
    {0}};

static const struct setting equation_members[] = {
    {"source", FIELD_IN(settings, equation.source), CHANGED_DATA, "0",
     "The source f.", .flags = ALLOWS_TIME, .members = file_members},
    {"conductivity", FIELD_IN(settings, equation.conductivity), CHANGED_OPERATOR, "1",
     "The conductivity k.", POSITIVE, .members = file_members},
    {"reaction", FIELD_IN(settings, equation.reaction), CHANGED_OPERATOR, "0",
     "The reaction c.", NOT_NEGATIVE, .members = file_members},
    {"capacity", FIELD_IN(settings, equation.capacity), CHANGED_OPERATOR, "1",
     "The capacity m of a transient problem.", POSITIVE, .members = file_members},
    {"initial", FIELD_IN(settings, equation.initial), CHANGED_INITIAL, "0",
     "The first guess, or the state at t = 0.", .members = file_members},
    {"exact", FIELD_IN(settings, equation.exact), CHANGED_EXACT, NULL,
     "A known solution. The report gives the error against it.",
     .flags = ALLOWS_TIME, .members = file_members},
    {"remove_mean", TYPE_FLAG, IN_SETTINGS(equation.remove_mean, KEY_EQUATION_REMOVE_MEAN),
     CHANGED_DATA, "false",
     .help = "Lets a singular problem remove a net source of any size, not only up to 1 %."},
    {0}};

const struct setting side_members[] = {
    {"type", TYPE_WORD, offsetof(struct side, type), offsetof(struct side, type_origin),
     CHANGED_DATA, NULL, "The kind of side. If it is left out, the other keys imply it.",
     WORDS("dirichlet", "neumann", "robin", "periodic")},
    {"value", FIELD_IN(side, value), CHANGED_DATA, "0",
     "Dirichlet: u on the side.", .flags = ALLOWS_TIME, .members = file_members},
    {"flux", FIELD_IN(side, flux), CHANGED_DATA, "0",
     "Neumann: k du/dn with n outward, so an inflow is positive.",
     .flags = ALLOWS_TIME, .members = file_members},
    {"transfer", FIELD_IN(side, transfer), CHANGED_OPERATOR, NULL,
     "Robin, required: k du/dn = transfer (ambient - u).", NOT_NEGATIVE, .members = file_members},
    {"ambient", FIELD_IN(side, ambient), CHANGED_DATA, "0",
     "Robin: the value of the surroundings.", .flags = ALLOWS_TIME, .members = file_members},
    {0}};

static const struct setting boundary_members[] = {
    {"x_min", SIDE(0), "The side at the lower end of x.", .members = side_members},
    {"x_max", SIDE(1), "The side at the upper end of x.", .members = side_members},
    {"y_min", SIDE(2), "The side at the lower end of y.", .members = side_members},
    {"y_max", SIDE(3), "The side at the upper end of y.", .members = side_members},
    {"z_min", SIDE(4), "The side at the lower end of z.", .members = side_members},
    {"z_max", SIDE(5), "The side at the upper end of z.", .members = side_members},
    {"all", SIDE(SIDE_COUNT), "Every side that is not named. Without it, they are held at 0.",
     .members = side_members},
    {0}};

static const struct setting region_members[] = {
    {"name", TYPE_TEXT, offsetof(struct region, name), NO_ORIGIN, CHANGED_OPERATOR, NULL,
     .help = "Its name among the inflows: not a side's or another region's. Else region_1 and on."},
    {"where", FIELD_IN(region, where), CHANGED_OPERATOR, NULL,
     "Required. The region is the points where this is not 0.", .members = file_members},
    {"value", FIELD_IN(region, value), CHANGED_DATA, NULL,
     "Required. What u is held at there.", .flags = ALLOWS_TIME, .members = file_members},
    {0}};

const struct setting region_setting = {
    "region", TYPE_REGION, 0, offsetof(struct region, origin), 0, .members = region_members};

#define METHOD_WORD(name, limit) , #name

static const struct setting solver_members[] = {
    {"method", TYPE_WORD, IN_SETTINGS(solver.method, KEY_SOLVER_METHOD), CHANGED_METHOD, "auto",
     "`auto` takes the fastest, unless the problem speaks of sweeps.",
     WORDS("auto" FOR_EACH_METHOD(METHOD_WORD))},
    {"precision", TYPE_WORD, IN_SETTINGS(solver.precision, KEY_SOLVER_PRECISION), CHANGED_METHOD,
     "float64", "The type of the field's values.", WORDS("float64", "float32")},
    {"norm", TYPE_WORD, IN_SETTINGS(solver.norm, KEY_SOLVER_NORM), CHANGED_METHOD, "residual",
     "What must meet the tolerance: the relative residual, or one iteration's change.",
     WORDS("residual", "change", "max_change")},
    {"tolerance", TYPE_NUMBER, IN_SETTINGS(solver.tolerance, KEY_SOLVER_TOLERANCE),
     CHANGED_STOPPING, "1e-6", "0 runs exactly `max_iterations`.", NOT_NEGATIVE},
    {"max_iterations", TYPE_COUNT, IN_SETTINGS(solver.max_iterations, KEY_SOLVER_MAX_ITERATIONS),
     CHANGED_STOPPING, "10000000",
     "The most sweeps or cycles of a solve or an implicit step. Multigrid's default is 200.",
     .most = LIMIT_COUNT},
    {"weight", TYPE_NUMBER, IN_SETTINGS(solver.weight, KEY_SOLVER_WEIGHT), CHANGED_METHOD, "1",
     "Jacobi's damping. A singular problem's default is 0.8.",
     .most = 1, .flags = ABOVE_LEAST | SHOWN_IF_GIVEN},
    {0}};

static const struct setting kernel_members[] = {
    {"strategy", TYPE_NAME, IN_SETTINGS(kernel.strategy, KEY_KERNEL_STRATEGY), CHANGED_KERNEL,
     "auto", .help = "`per_row`, `per_entry`, `tiled`, `fused`, a plugin's name, or the fastest."},
    {"backend", TYPE_WORD, IN_SETTINGS(kernel.backend, KEY_KERNEL_BACKEND), CHANGED_KERNEL, "auto",
     "`auto` takes the GPU if there is one.", WORDS("auto", "cpu", "cuda")},
    {"block", TYPE_BLOCK, IN_SETTINGS(kernel.block, KEY_KERNEL_BLOCK), CHANGED_KERNEL, NULL,
     "The shape of a block of threads, or of a tile. Else the strategy's best.",
     .least = 1, .most = 65536},
    {"depth", TYPE_INTEGER, IN_SETTINGS(kernel.depth, KEY_KERNEL_DEPTH), CHANGED_KERNEL, NULL,
     "The sweeps in each pass of `fused`. Else its best.", .least = 1, .most = POISSON_MAX_DEPTH},
    {"device", TYPE_INTEGER, IN_SETTINGS(kernel.device, KEY_KERNEL_DEVICE), CHANGED_KERNEL, "0",
     "The GPU's number. Unless it is given, the ranks of a node take its GPUs in turn.",
     .most = INT_MAX, .flags = SHOWN_IF_GIVEN},
    {"threads", TYPE_INTEGER, IN_SETTINGS(kernel.threads, KEY_KERNEL_THREADS), CHANGED_KERNEL, "0",
     "CPU threads. 0 leaves it to OpenMP.", .most = 1024},
    {0}};

static const struct setting time_members[] = {
    {"scheme", TYPE_WORD, IN_SETTINGS(time.scheme, KEY_TIME_SCHEME), CHANGED_TIME, "explicit",
     "The two implicit schemes solve for each step with `solver.method`.",
     WORDS("explicit", "backward_euler", "crank_nicolson")},
    {"step", TYPE_NUMBER, IN_SETTINGS(time.step, KEY_TIME_STEP), CHANGED_TIME, NULL,
     "The time step. Without it, the explicit scheme picks a stable one.", POSITIVE},
    {"steps", TYPE_COUNT, IN_SETTINGS(time.steps, KEY_TIME_STEPS), CHANGED_STOPPING, NULL,
     "How many steps to take. Give this or `end`.", .least = 1, .most = LIMIT_COUNT},
    {"end", TYPE_NUMBER, IN_SETTINGS(time.end, KEY_TIME_END), CHANGED_TIME, NULL,
     "The time that the last step lands on.", POSITIVE},
    {0}};

static const struct setting output_members[] = {
    {"files", TYPE_OUTPUTS, IN_SETTINGS(output.files, KEY_OUTPUT_FILES), CHANGED_OUTPUT, NULL,
     .help = "Where the field goes: .npy, .h5, .vti, .png, .csv or .dat."},
    {"gradient", TYPE_FLAG, IN_SETTINGS(output.gradient, KEY_OUTPUT_GRADIENT), CHANGED_OUTPUT,
     "false", .help = "Also writes the field's gradient."},
    {"every", TYPE_COUNT, IN_SETTINGS(output.every, KEY_OUTPUT_EVERY), CHANGED_OUTPUT, "0",
     "Also writes numbered files after each so many iterations or steps. 0 writes none.",
     .most = LIMIT_COUNT},
    {"history", TYPE_OUTPUT, IN_SETTINGS(output.history, KEY_OUTPUT_HISTORY), CHANGED_OUTPUT, NULL,
     .help = "A .csv table of iteration, norm, seconds, time and probes, or a .png plot."},
    {"probes", TYPE_PROBES, IN_SETTINGS(output.probes, KEY_OUTPUT_PROBES), CHANGED_OUTPUT, NULL,
     .help = "Points in the box at which the field is interpolated and reported."},
    {"checkpoint", TYPE_OUTPUT, IN_SETTINGS(output.checkpoint, KEY_OUTPUT_CHECKPOINT),
     CHANGED_OUTPUT, NULL, .help = "An .h5 file for `--resume`, written now and then and at any stop."},
    {"checkpoint_seconds", TYPE_NUMBER,
     IN_SETTINGS(output.checkpoint_seconds, KEY_OUTPUT_CHECKPOINT_SECONDS), CHANGED_OUTPUT, "600",
     "The time between checkpoints.", NOT_NEGATIVE},
    {0}};

static const struct setting root_members[] = {
    {"grid", GROUP(KEY_GRID), "The box and its points.", .members = grid_members},
    {"equation", GROUP(KEY_EQUATION), "The terms of m du/dt = div(k grad u) - c u + f.",
     .members = equation_members},
    {"boundary", GROUP(KEY_BOUNDARY), "Each side is a field, which holds u there, or a group.",
     .members = boundary_members},
    {"regions", TYPE_REGIONS, IN_SETTINGS(regions, KEY_REGIONS), CHANGED_OPERATOR, NULL,
     "A list of groups, each of which holds some points fixed. A region overrides a side.",
     .members = region_members},
    {"solver", GROUP(KEY_SOLVER), "The method, and when it stops.", .members = solver_members},
    {"kernel", GROUP(KEY_KERNEL), "How and where the sweeps run.", .members = kernel_members},
    {"time", GROUP(KEY_TIME), "This group makes the problem transient.", .members = time_members},
    {"output", GROUP(KEY_OUTPUT), "Paths are relative to the working directory.",
     .members = output_members},
    {0}};

const struct setting root_setting = {"", TYPE_GROUP, 0, NO_ORIGIN, 0, .members = root_members};
/* clang-format on */

struct target target_root(const struct settings *settings) {
    return (struct target){.setting = &root_setting, .base = (void *)settings};
}

struct target target_member(const struct target *parent, const struct setting *member) {
    struct target target = {.setting = member, .base = target_value(parent)};
    snprintf(target.key, sizeof target.key, "%.26s%s%.20s", parent->key, *parent->key ? "." : "",
             member->name);
    return target;
}

struct target target_region(const struct region *region, int index) {
    struct target target = {.setting = &region_setting, .base = (void *)region};
    snprintf(target.key, sizeof target.key, "regions[%d]", index);
    return target;
}

const struct setting *find_member(const struct setting *parent, const char *name, size_t length) {
    for (const struct setting *member = parent->members; member && member->name; member++)
        if (same_word(name, length, member->name))
            return member;
    return NULL;
}

bool side_uses(enum side_type type, const struct setting *member) {
    if (member->offset == offsetof(struct side, type))
        return true;
    if (member->offset == offsetof(struct side, value))
        return type == SIDE_DIRICHLET;
    return type == (member->offset == offsetof(struct side, flux) ? SIDE_NEUMANN : SIDE_ROBIN);
}
