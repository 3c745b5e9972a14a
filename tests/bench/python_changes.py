"""The share of a repeated multigrid solve that goes into noticing changes in place.

usage: python3 tests/bench/python_changes.py cpu|cuda [numpy|cupy|torch]...

The check is timed as `advance(0)` with the array, less the same with a formula in its place. The
solve that it is compared with reads no other array of the caller's, which is the least favourable.
"""

import importlib
import statistics
import sys
import time

import numpy as np

import poisson

SIZES = {"cpu": [(257, 257), (1025, 1025)], "cuda": [(1025, 1025), (4097, 4097), (257, 257, 257)]}
REPEATS = 15


def convert(library, values):
    module = importlib.import_module(library)
    return module.tensor(values, device="cuda") if library == "torch" else module.array(values)


def seconds_of(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def solve_and_check(backend, size, **fields):
    """The solves come between the checks, so that those find the caches as a real one does."""
    settings = {"size": size, "source": 1, "method": "multigrid", "tolerance": 1e-8}
    with poisson.Simulation(backend=backend, **settings, **fields) as simulation:
        rounds = []
        for _ in range(REPEATS + 1):
            solve = seconds_of(simulation.solve)
            rounds.append((solve, seconds_of(lambda: simulation.advance(0))))
    return [statistics.median(times) for times in zip(*rounds[1:])]


def measure(backend, library, size):
    x = np.broadcast_to(np.linspace(0, 1, size[0]), size[::-1]).copy()
    cases = {
        "conductivity": (lambda k: {"conductivity": k}, 1 + x, "1 + x"),
        "boolean mask": (
            lambda where: {"regions": [{"name": "slab", "where": where, "value": 0}]},
            x < 0.1,
            "x < 0.1",
        ),
    }
    for name, (fields, values, formula) in cases.items():
        solve, with_array = solve_and_check(backend, size, **fields(convert(library, values)))
        check = with_array - solve_and_check(backend, size, **fields(formula))[1]
        print(
            f"{backend:4} {library:5} {'x'.join(map(str, size)):11} {name}: "
            f"solve {1e3 * solve:.3f} ms, check {1e3 * check:.3f} ms, {check / solve:.1%}"
        )


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in SIZES:
        sys.exit(__doc__)
    for library in sys.argv[2:] or ["numpy"]:
        for size in SIZES[sys.argv[1]]:
            measure(sys.argv[1], library, size)
