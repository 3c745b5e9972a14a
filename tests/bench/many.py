"""Times solve_many beside SciPy's SuperLU, factored once and given the sources in its best way.

Both are timed from the settings or the matrix on ("first"), and with the factor made ("again").
Ours includes a report for each source, with its residual and estimated error; SuperLU confirms
nothing. The exit status is 1 if a solve does not converge or the two answers differ.
"""

import argparse
import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sparse
from scipy.sparse.linalg import splu

import poisson


def matrix_of(k: np.ndarray) -> Any:
    """Cells of the unit square, held at 0 on its sides."""
    n = len(k)
    difference = sparse.diags([1.0, -1.0], [0, -1], (n + 1, n))
    resistance = np.pad(0.5 / k, 1)
    along_x = sparse.kron(sparse.eye(n), difference), resistance[1:-1, 1:] + resistance[1:-1, :-1]
    along_y = sparse.kron(difference, sparse.eye(n)), resistance[1:, 1:-1] + resistance[:-1, 1:-1]
    return sum(d.T @ sparse.diags(n**2 / r.ravel()) @ d for d, r in (along_x, along_y)).tocsc()


def superlu(k: np.ndarray, sources: np.ndarray, clock: Callable[[], float]) -> tuple[Any, ...]:
    matrix, rows = matrix_of(k), sources.reshape(len(sources), -1)
    start = clock()
    options = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    factor = splu(matrix, permc_spec="MMD_AT_PLUS_A", **options)
    factoring, fields = clock() - start, np.empty_like(rows)

    def seconds(count: int, block: int) -> float:
        start = clock()
        for i in range(0, count, block):
            fields[i : i + block] = factor.solve(rows[i : i + block].T).T
        return clock() - start

    again = seconds(len(rows), min((1, 4, 16, 64), key=lambda block: seconds(64, block)))
    return fields.reshape(sources.shape), factoring + again, again


def ours(k: Any, sources: Any, device: str, clock: Callable[[], float]) -> tuple[Any, ...]:
    start = clock()
    with poisson.Simulation(conductivity=k, centering="cell", backend=device) as simulation:
        fields, reports = simulation.solve_many(sources)
        times = [clock() - start]
        for _ in range(3 if times[0] < 1 else 1):
            start = clock()
            _, reports = simulation.solve_many(sources, out=fields)
            times.append(clock() - start)
    return fields, reports, times[0], min(times[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("sizes", nargs="*", type=int, default=[32, 64, 256])
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--host", action="store_true", help="give the GPU NumPy's arrays")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    xp = importlib.import_module("numpy" if arguments.device == "cpu" or arguments.host else "cupy")
    rng, good = np.random.default_rng(0), True
    ours(1, xp.ones((100, 8, 8)), arguments.device, clock)  # Starts the device.
    print(
        f"{arguments.count} sources, ms: first, again; SuperLU's; method; the answers' difference"
    )
    for n in arguments.sizes:
        sources = rng.normal(size=(arguments.count, n, n))
        for name, k in ("constant", 1), ("1 or 1e4 at random", 1e4 ** rng.integers(0, 2, (n, n))):
            fields, reports, *own = ours(k, xp.asarray(sources), arguments.device, clock)
            expected, *peer = superlu(k * np.ones((n, n)), sources, clock)
            fields = fields if xp is np else fields.get()
            difference = abs(fields - expected).max() / abs(expected).max()
            good &= difference < 1e-5 and all(report.ok for report in reports)
            times = "".join(f"{1e3 * seconds:9.1f}" for seconds in (*own, *peer))
            methods = " and ".join(sorted({report.method for report in reports}))
            print(f"{n:4}^2 {name:19}{times}  {methods} {difference:.0e}", flush=True)
    return int(not good)


if __name__ == "__main__":
    sys.exit(main())
