"""What a repeated multigrid solve from Python costs beyond `seconds.solve`.

usage: python3 tests/bench/python_overhead.py [numpy|cupy|torch]...
"""

import importlib
import statistics
import sys
import time

import numpy as np

import poisson

SIZE, WARM_UP, REPEATS = 1025, 5, 50


def sources_of(library):
    module = importlib.import_module(library)
    hosts = np.random.default_rng(1).standard_normal((2, SIZE, SIZE))
    if library == "torch":
        return [module.tensor(host, device="cuda") for host in hosts]
    return [module.array(host) for host in hosts]


def measure(library, changes):
    """Each round solves, with the same array or another, and reads the field into the caller's."""
    sources, out = sources_of(library), sources_of(library)[0]
    rounds = []
    with poisson.Simulation(method="multigrid", tolerance=1e-8, source=sources[0]) as simulation:
        for index in range(WARM_UP + REPEATS):
            start = time.perf_counter()
            report = simulation.solve(source=sources[index % 2]) if changes else simulation.solve()
            solved = time.perf_counter()
            simulation.field(out)
            read = time.perf_counter()
            if report.status != "converged":
                sys.exit(report.explanation)
            solve = report.seconds.solve
            rounds.append((solve, solved - start - solve, read - solved))
    solve, overhead, field = (1e3 * statistics.median(x) for x in zip(*rounds[WARM_UP:]))
    print(
        f"{library:6} {'new' if changes else 'same':4} array on {report.device}: "
        f"seconds.solve {solve:.3f} ms, solve() beyond it "
        f"{overhead:.3f} ms, field() {field:.3f} ms (medians of {REPEATS})"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["numpy"]:
        measure(name, changes=False)
        measure(name, changes=True)
