"""The share of a repeated multigrid solve that goes into noticing changes in place.

usage: python3 tests/bench/python_changes.py cpu|cuda [numpy|cupy|torch]...

Two simulations solve the same problem in turn: one borrows an array, and one has read it from a
file. The figure is the median of the differences between their times, from zero and from a warm
start, as a share of a solve from zero.
"""

import importlib
import statistics
import sys
import tempfile
import time

import numpy as np

import poisson

SIZES = {"cpu": [(257, 257), (1025, 1025)], "cuda": [(1025, 1025), (4097, 4097), (257, 257, 257)]}
REPEATS = 31
SOLVER = {"source": 1, "method": "multigrid", "tolerance": 1e-8}


def convert(library, values):
    module = importlib.import_module(library)
    return module.tensor(values, device="cuda") if library == "torch" else module.array(values)


def seconds_of(simulation, warm_start):
    start = time.perf_counter()
    simulation.solve(warm_start=warm_start)
    return time.perf_counter() - start


def check_and_solve(borrowing, bare, warm_start):
    pairs = [[seconds_of(each, warm_start) for each in (borrowing, bare)] for _ in range(REPEATS)]
    check = statistics.median(one - other for one, other in pairs)
    return check, statistics.median(other for _, other in pairs)


def region(where):
    return {"regions": [{"name": "slab", "where": where, "value": 0}]}


def measure(backend, library, size, path):
    x = np.broadcast_to(np.linspace(0, 1, size[0]), size[::-1]).copy()
    cases = {
        "conductivity": (lambda k: {"conductivity": k}, 1 + x),
        "boolean mask": (region, x < 0.1),
        "integer mask": (region, (x < 0.1).astype(int)),
    }
    common = {"backend": backend, "size": size, **SOLVER}
    for name, (fields, values) in cases.items():
        np.save(path, values)
        with (
            poisson.Simulation(**common, **fields(convert(library, values))) as borrowing,
            poisson.Simulation(**common, **fields({"file": path})) as bare,
        ):
            check, solve = check_and_solve(borrowing, bare, False)
            warm_check, _ = check_and_solve(borrowing, bare, True)
        print(
            f"{backend:4} {library:5} {'x'.join(map(str, size)):11} {name}: "
            f"{1e3 * check:.3f} ms, {check / solve:.1%} of a solve; warm {warm_check / solve:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in SIZES:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for library in sys.argv[2:] or ["numpy"]:
            for size in SIZES[sys.argv[1]]:
                measure(sys.argv[1], library, size, f"{folder}/values.npy")
