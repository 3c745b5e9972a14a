/* Interprets a formula. A thread takes one column of a tile, and several rows at once, which share
 * the decoding. The accumulator lies in hardware registers, and the others in shared memory.
 *
 * Compiling by NVRTC instead costs more than it could save. Its release 13.0 takes 7 to 32 ms to
 * load and 40 ms for each one-line formula (one core of an AMD EPYC), as long as hundreds of time
 * steps at 2048^2. It is also a library of 109 MB that every machine would need.
 */
#include "cuda/launch.cuh"
#include "interpreter/sample.h"
#include "interpreter/values.h"

constexpr int ROWS_AT_ONCE = 8, BLOCKS_PER_PROCESSOR = 4;

/* Rows of FORMULA_LANES doubles: one for each register, and more for each temporary. */
static __host__ __device__ int shared_row(const formula_program &program, int number) {
    return program.first_temporary + (number - program.first_temporary) * ROWS_AT_ONCE;
}

/* In a wide tile, the field's register holds where each row starts. */
static __device__ __forceinline__ const double **field_rows(double *registers) {
    return reinterpret_cast<const double **>(registers + FORMULA_FIELD * FORMULA_LANES);
}

struct Interpreter {
    const formula_program &program;
    double *registers;
    int row; /* The first of those in hand. */
    double nudge;
    double accumulator[ROWS_AT_ONCE];

    __device__ __forceinline__ double *temporary(int number) const {
        return registers + shared_row(program, number) * FORMULA_LANES + threadIdx.x;
    }

    __device__ __forceinline__ void load(int operand, double (&values)[ROWS_AT_ONCE]) const {
        if (operand == FORMULA_ACCUMULATOR) {
#pragma unroll
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                values[i] = accumulator[i];
        } else if (operand >= FORMULA_REGISTERS) {
            const double constant = __ldg(program.constants + (operand - FORMULA_REGISTERS));
            for (double &value : values)
                value = constant;
        } else if (operand >= program.first_temporary) {
#pragma unroll
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                values[i] = temporary(operand)[i * FORMULA_LANES];
        } else if (operand == FORMULA_FIELD) {
#pragma unroll
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                values[i] = __ldg(field_rows(registers)[row + i] + threadIdx.x) + nudge;
        } else if (program.by_row >> operand & 1) {
#pragma unroll
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                values[i] = registers[operand * FORMULA_LANES + row + i];
        } else {
            const double term = registers[operand * FORMULA_LANES + threadIdx.x];
            for (double &value : values)
                value = term;
        }
    }

#define OVER_ROWS(value)                                                                           \
    _Pragma("unroll") for (int i = 0; i < ROWS_AT_ONCE; i++) {                                     \
        [[maybe_unused]] const double a = accumulator[i], b = second[i], c = third[i];             \
        accumulator[i] = value;                                                                    \
    }

#define CASE_OVER_ROWS(opcode, value)                                                              \
    case opcode:                                                                                   \
        if (operand_count(opcode) != OPERANDS)                                                     \
            __builtin_unreachable();                                                               \
        OVER_ROWS(value)                                                                           \
        break;

    /* The first operand comes last, into the accumulator, where it often is already. */
    template <int OPERANDS>
    __device__ __forceinline__ void compute(const instruction next) {
        double second[ROWS_AT_ONCE] = {}, third[ROWS_AT_ONCE] = {};
        if (OPERANDS > 2)
            load(next.operands[2], third);
        if (OPERANDS > 1)
            load(next.operands[1], second);
        if (next.operands[0] != FORMULA_ACCUMULATOR)
            load(next.operands[0], accumulator);
        switch (next.opcode) {
            BASIC_OPCODES(CASE_OVER_ROWS)
        default:
            OVER_ROWS(opcode_value(opcode(next.opcode), a, b, c, program.tables))
        }
    }

    __device__ __forceinline__ void execute(const instruction next) {
        const int operands = operand_count(opcode(next.opcode));
        operands == 1 ? compute<1>(next) : operands == 2 ? compute<2>(next) : compute<3>(next);
        if (next.to != FORMULA_ACCUMULATOR)
#pragma unroll
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                temporary(next.to)[i * FORMULA_LANES] = accumulator[i];
    }
};

/* Stores the first `count` values, and returns whether all are good. Others repeat the last row. */
template <class Real, int ROWS>
static __device__ __forceinline__ bool store_as(const sample_formula_args &args, int64_t column,
                                                const int64_t *starts, const double (&values)[ROWS],
                                                int count) {
    Real *to = static_cast<Real *>(args.to.values.origin) + column;
    const double scale = args.guard.stop ? args.guard.scale : 1;
    bool good = true;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        if (i < count)
            to[starts[i]] = Real(values[i] * scale);
        good &= fabs(values[i]) <= args.guard.most;
    }
    return good;
}

template <class... Arguments>
static __device__ __forceinline__ void store(const sample_formula_args &args,
                                             const Arguments &...rows) {
    await_earlier_kernels();
    const bool good = args.to.values.precision == POISSON_FLOAT32 ? store_as<float>(args, rows...)
                                                                  : store_as<double>(args, rows...);
    if (!good && args.guard.stop)
        guard_trip(&args.guard);
}

static __global__ void __launch_bounds__(FORMULA_LANES, BLOCKS_PER_PROCESSOR)
    sample_tile(const __grid_constant__ formula_tiles tiles,
                const __grid_constant__ sample_formula_args args) {
    extern __shared__ int64_t starts[];
    double *registers = reinterpret_cast<double *>(starts + FORMULA_LANES);
    const formula_program &program = args.program;
    /* No kernel writes the program or the positions, so only the field and the stores must wait. */
    if (program.uses_field)
        await_earlier_kernels();
    const formula_tile tile = formula_tile_at(&tiles, blockIdx.x);
    const int lane = threadIdx.x;
    const bool narrow = tiles.columns == 1;
    starts[lane] = start_lane(&args, &tiles.box, &tile, lane, registers);
    program_run(&program, narrow ? program.length : program.lifted, registers + lane,
                FORMULA_LANES);
    if (narrow) {
        const double value[] = {registers[FORMULA_ACCUMULATOR * FORMULA_LANES + lane]};
        store(args, 0, starts + lane, value, tile.rows - lane);
        return;
    }
    if (program.uses_field)
        field_rows(registers)[lane] = field_row(&args, &tiles.box, &tile, lane);
    __syncthreads();
    if (lane >= tile.columns)
        return;
    const int64_t column = lane * args.to.stride[0];
    for (int row = 0; row < tile.rows; row += ROWS_AT_ONCE) {
        Interpreter interpreter = {program, registers, row, args.nudge, {}};
        for (int i = program.lifted; i < program.length; i++)
            interpreter.execute(program.code[i]);
        store(args, column, starts + row, interpreter.accumulator, tile.rows - row);
    }
}

static size_t shared_bytes(int rows) {
    return FORMULA_LANES * (sizeof(int64_t) + rows * sizeof(double));
}

FOR_EACH_SIGNATURE(cuda_sample_formula, sample_formula) {
    constexpr size_t SHARED_WITHOUT_ASKING = 48 << 10;
    const poisson_device &device = backend->device;
    const int registers = args->program.registers;
    /* Narrow tiles also serve a program that has more temporaries than a card has room for. */
    const size_t wide = shared_bytes(shared_row(args->program, registers));
    const bool narrow = is_narrow(box) || wide > dynamic_shared_limit(device);
    const formula_tiles tiles =
        formula_tiles_of(box, narrow, BLOCKS_PER_PROCESSOR * device.processors, ROWS_AT_ONCE);
    const Launch shape = {dim3(unsigned(tiles.count)), dim3(FORMULA_LANES),
                          narrow ? shared_bytes(registers) : wide, backend->stream};
    if (shape.shared_bytes > SHARED_WITHOUT_ASKING)
        backend_check(backend, "sample_formula", allow_shared(sample_tile, device));
    if (tiles.count > 0)
        backend_check(backend, "sample_formula", launch(sample_tile, shape, tiles, *args));
}
