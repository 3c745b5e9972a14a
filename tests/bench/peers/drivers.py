"""The programs that run in Python. Each prints a line of JSON for each problem.

usage: drivers.py DRIVER cpu|cuda PROBLEMS_AS_JSON
"""

# A driver imports its own library, so that the others need not be there.
import functools
import importlib.util
import json
import os
import statistics
import sys
import warnings

import numpy as np
from problem import REPEATS, TOLERANCE, Problem, answer, jacobi, median_seconds, noise, source


def result(program, seconds, sums, note):
    return {"program": program, "seconds": seconds, "answer": sums, "note": note}


def array_library(device):
    if device == "cuda" and importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        cupy.get_default_memory_pool().free_all_blocks()
        return cupy
    return np


def run_poisson(problem, device):
    import poisson

    warnings.simplefilter("ignore", poisson.ConvergenceWarning)
    f = source(problem, array_library(device))
    array_library(device)  # Gives back the memory that making the source took.
    box = dict.fromkeys("xyz"[: problem.dimensions], (0, problem.nodes - 1))
    with poisson.Simulation(source=f, backend=device, precision=problem.precision, **box) as run:
        if problem.sweeps:
            first = run.solve(method="jacobi", tolerance=0, max_iterations=problem.sweeps)
            run_long = {"norm": "residual", "tolerance": 1e-6, "max_iterations": problem.long_run}
        else:
            first = run.solve(method="multigrid", norm="residual", tolerance=TOLERANCE)
            run_long = {}
        sums = answer(run.field(), f)
        reports = [run.solve(**run_long) for _ in range(REPEATS)]
    last, seconds = reports[-1], statistics.median(r.seconds.solve for r in reports)
    if problem.sweeps:
        note = f"{last.strategy}, depth {last.depth}, timed over {last.iterations} sweeps"
        return result("poisson", seconds * problem.sweeps / last.iterations, sums, note)
    if last.status != "converged":
        raise RuntimeError(last.explanation)
    fields = last.memory / f.nbytes
    note = (
        f"{last.iterations} cycles, set-up {1e3 * first.seconds.setup:.0f} ms, {fields:.1f} fields"
    )
    return result("poisson", seconds, sums, note)


def run_torch(problem, device):
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")  # A pool takes longer to start.
    import torch

    values = noise(torch.arange(problem.points, device=device)).double() / 2**31 - 1
    f = values.to(getattr(torch, problem.precision)).reshape(problem.shape)[problem.inner]
    f = f.contiguous()
    del values
    sweep = torch.compile(
        lambda u, f: jacobi(torch.nn.functional.pad(u, (1, 1) * f.ndim), f), dynamic=False
    )
    zeros = torch.zeros_like(f)
    sweep(zeros, f)

    def sweeps():
        return functools.reduce(lambda u, _: sweep(u, f), range(problem.sweeps), zeros)

    if device == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            u = sweeps()
        seconds = median_seconds(lambda: (graph.replay(), torch.cuda.synchronize()))
    else:
        u, seconds = sweeps(), median_seconds(sweeps)
    sums = [float((u.double() * other).sum()) for other in (f, u)]
    return result("torch.compile", seconds, sums, f"{torch.__version__}, in a CUDA graph")


def run_jax(problem, device):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_device", jax.devices(device)[0])
    f = jax.jit(lambda: source(problem, jnp)[problem.inner])()

    @functools.partial(jax.jit, static_argnums=1)
    def sweeps(f, unroll):
        def sweep(_, u):
            # The barrier keeps XLA from merging sweeps into one that recomputes neighbours.
            return jax.lax.optimization_barrier(jacobi(jnp.pad(u, 1), f))

        return jax.lax.fori_loop(0, problem.sweeps, sweep, jnp.zeros_like(f), unroll=unroll)

    unroll = 20  # Even, so that no turn ends with a copy; and long, so that turns cost little.
    seconds = median_seconds(lambda: sweeps(f, unroll).block_until_ready())
    note = f"{jax.__version__}, fori_loop unrolled by {unroll}"
    return result("JAX", seconds, answer(sweeps(f, unroll), f), note)


STENCIL = """
extern "C" __global__ void sweep(const real *__restrict__ u, const real *__restrict__ f,
                                 real *__restrict__ next) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || x > N - 2 || y < 1 || y > N - 2)
        return;
    const long long at = x + N * (y + N * (blockIdx.z + D - 2LL));
    real sum = f[at] + u[at - 1] + u[at + 1] + u[at - N] + u[at + N];
    if (D == 3)
        sum += u[at - N * N] + u[at + N * N];
    next[at] = sum * real(0.5 / D);
}
"""


def cupy_stencil(problem, cupy, f):
    real = "float" if problem.precision == "float32" else "double"
    n, dimensions = problem.nodes, problem.dimensions
    header = f"typedef {real} real;\n#define N {n}LL\n#define D {dimensions}\n"
    kernel = cupy.RawKernel(header + STENCIL, "sweep")
    kernel.compile()
    blocks = (-(-n // 128), -(-n // 2), n - 2 if dimensions == 3 else 1)
    u, other = cupy.zeros_like(f), cupy.zeros_like(f)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        for _ in range(problem.sweeps):
            kernel(blocks, (128, 2, 1), (u, f, other))
            u, other = other, u
        graph = stream.end_capture()
        graph.launch(stream)
        sums = answer(u, f)
        seconds = median_seconds(lambda: (graph.launch(stream), stream.synchronize()))
    return result("CuPy stencil", seconds, sums, f"{cupy.__version__}, RawKernel in a CUDA graph")


def eigenvalues(problem, xp):
    along = 4 * xp.sin(xp.arange(1, problem.nodes - 1) * (np.pi / 2 / (problem.nodes - 1))) ** 2
    return sum(along.reshape((-1,) + (1,) * axis) for axis in range(problem.dimensions))


def sine_solver(problem, xp):
    """CuPy has no sine transform of type 1: it is the imaginary part of a padded real FFT."""
    cells, dimensions = problem.nodes - 1, problem.dimensions
    padded = xp.zeros((cells - 1,) * (dimensions - 1) + (2 * cells,))
    factors = (2 / cells) ** dimensions / eigenvalues(problem, xp)

    def transform(values):
        for _ in range(dimensions):
            padded[..., 1:cells] = values
            values = xp.moveaxis(xp.fft.rfft(padded).imag[..., 1:cells], -1, 0)
        return values

    return lambda f: transform(transform(f) * factors)


def run_cupy(problem, _device):
    import cupy

    f = source(problem, cupy)
    if problem.sweeps:
        return cupy_stencil(problem, cupy, f)
    solve, f = sine_solver(problem, cupy), f[problem.inner]
    seconds = median_seconds(lambda: (solve(f), cupy.cuda.Device().synchronize()))
    return result("CuPy sine transform", seconds, answer(solve(f), f), "direct")


def run_scipy(problem, _device):
    from scipy import fft

    f, factors = source(problem, np)[problem.inner].copy(), 1 / eigenvalues(problem, np)
    options = {"type": 1, "workers": int(os.environ.get("OMP_NUM_THREADS", "-1"))}

    def solve():
        modes = fft.dstn(f, **options)
        modes *= factors
        return fft.idstn(modes, overwrite_x=True, **options)

    return result("SciPy sine transform", median_seconds(solve), answer(solve(), f), "direct")


def main(name, device, problems):
    for fields in json.loads(problems):
        try:
            row = globals()[f"run_{name}"](Problem(*fields), device)
        except Exception as error:  # One failure must cost no other row.
            row = {"program": name, "skipped": f"{type(error).__name__}: {error}"}
        print(json.dumps({**row, "problem": fields}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
