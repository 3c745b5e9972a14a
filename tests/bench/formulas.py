"""What a formula costs at a point: the time to take it as the first guess, less that of a number.

usage: python3 tests/bench/formulas.py [cpu|cuda] [THREADS]

It uses only the public package, so another release's build on PYTHONPATH gives its figures.
"""

import sys
import time

import poisson

SIZE, REPEATS = (1024, 1024), 5
FORMULAS = [
    "x*y + 1",
    "sin(pi*x)*sin(pi*y)",
    "exp(-100*((x-0.5)^2+(y-0.5)^2))",
    "hypot(x-0.5, y-0.5) < 0.3 ? 10 : 1",
    "x > 0.4 && x < 0.6 && y > 0.4 && y < 0.6 ? 25 : 0",
    "sin(20*x*y)",
    "log(1 + x*y)",
    "(1 + x)^y",
    "tanh(10*(x - y))",
    "atan2(y - 0.5, x - 0.5)",
    "erfc(x/(0.1 + y))",
    "j0(20*hypot(x, y))",
    "mod(x + y, 0.1)",
]


def seconds(simulation, initial):
    """The least of several. On one thread it is processor time, which a load disturbs less."""
    clock = time.process_time if sys.argv[1:] == ["cpu", "1"] else time.perf_counter
    times = []
    for _ in range(REPEATS):
        start = clock()
        simulation.solve(initial=initial)
        times.append(clock() - start)
    return min(times)


def main():
    backend = sys.argv[1] if len(sys.argv) > 1 else "auto"
    threads = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    options = {"max_iterations": 0, "tolerance": 0, "backend": backend, "threads": threads}
    with poisson.Simulation(size=SIZE, **options) as simulation:
        base = seconds(simulation, 1)
        for formula in FORMULAS:
            each = (seconds(simulation, formula) - base) / (SIZE[0] * SIZE[1])
            print(f"{each * 1e9:8.3f} ns  {formula}")


if __name__ == "__main__":
    main()
