/* The pressure projection of a flow solver, on device arrays and on the caller's own stream.
 *
 * Each step stirs the fluid in a closed box, solves -laplacian(p) = -div(v) from the last pressure,
 * and takes grad(p) off the velocity, which leaves it free of divergence. Velocities lie on the
 * faces of the cells. No field passes through the host.
 *
 *     nvcc projection.cu $(pkg-config --cflags --libs poisson) -o projection && ./projection
 */
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <poisson.h>

constexpr int N = 256, STEPS = 20;
constexpr double H = 1.0 / N;

struct Flow {
    double u[N][N + 1], v[N + 1][N]; /* Those on the walls stay 0. */
    double source[N][N], pressure[N][N];
    double squares[2]; /* Of the divergence, before and after the projection. */
};

__global__ void stir(Flow *flow, double angle) {
    const unsigned i = threadIdx.x, j = blockIdx.x;
    const double x = i * H - 0.5 - 0.25 * cos(angle), y = j * H - 0.5 - 0.25 * sin(angle);
    const double push = exp(-200 * (x * x + y * y));
    if (i > 0)
        flow->u[j][i] -= push * sin(angle);
    if (j > 0)
        flow->v[j][i] += push * cos(angle);
}

__global__ void find_source(Flow *flow, int stage) {
    const unsigned i = threadIdx.x, j = blockIdx.x;
    const double divergence =
        (flow->u[j][i + 1] - flow->u[j][i] + flow->v[j + 1][i] - flow->v[j][i]) / H;
    flow->source[j][i] = -divergence;
    atomicAdd(&flow->squares[stage], divergence * divergence);
}

__global__ void project(Flow *flow) {
    const unsigned i = threadIdx.x, j = blockIdx.x;
    if (i > 0)
        flow->u[j][i] -= (flow->pressure[j][i] - flow->pressure[j][i - 1]) / H;
    if (j > 0)
        flow->v[j][i] -= (flow->pressure[j][i] - flow->pressure[j - 1][i]) / H;
}

static void require(bool condition, const char *message) {
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
}

static void check(cudaError_t code) {
    require(code == cudaSuccess, cudaGetErrorString(code));
}

static void check(poisson_simulation *simulation, poisson_code code) {
    require(code == POISSON_OK, poisson_message(simulation));
}

static poisson_array on_device(double (*values)[N]) {
    return {values, {N, N, 1}, {0, 0, 0}, POISSON_FLOAT64, POISSON_CUDA};
}

int main() {
    cudaStream_t stream;
    Flow *flow;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMalloc(&flow, sizeof *flow));
    check(cudaMemsetAsync(flow, 0, sizeof *flow, stream));
    const poisson_array source = on_device(flow->source), pressure = on_device(flow->pressure);

    poisson_simulation *box = poisson_create();
    const double size[] = {N, N};
    check(box, poisson_read_text(box, R"(
        grid = { centering = "cell"; };
        boundary = { all = { type = "neumann"; flux = 0; }; };
        equation = { remove_mean = true; };
        solver = { method = "multigrid"; tolerance = 1e-8; };
        kernel = { backend = "cuda"; };)"));
    check(box, poisson_set_numbers(box, "grid.size", size, 2));
    check(box, poisson_set_field(box, "equation.source", &source));
    check(box, poisson_set_stream(box, stream));

    for (int step = 0; step < STEPS; step++) {
        stir<<<N, N, 0, stream>>>(flow, 0.1 * step);
        find_source<<<N, N, 0, stream>>>(flow, 0);
        check(box, poisson_solve_again(box)); /* Reads the source anew, and reuses the set-up. */
        const poisson_report *report = poisson_get_report(box);
        require(report->status == POISSON_CONVERGED, report->explanation);
        check(box, poisson_get_field(box, &pressure));
        project<<<N, N, 0, stream>>>(flow);
        find_source<<<N, N, 0, stream>>>(flow, 1);
        check(cudaGetLastError());
    }

    double squares[2];
    check(cudaMemcpyAsync(squares, flow->squares, sizeof squares, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    printf("%d projections left %.2e of the divergence\n", STEPS, sqrt(squares[1] / squares[0]));
    poisson_destroy(box);
    check(cudaFree(flow));
    check(cudaStreamDestroy(stream));
}
