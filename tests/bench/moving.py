"""The speed of explicit steps whose data use t, beside fixed data.

usage: python3 tests/bench/moving.py cpu|cuda [POINTS_A_SIDE] [float64|float32]

Each figure is the median of three runs of at least a quarter of a second, from `seconds.solve`.
"""

import statistics
import sys

import poisson

SPOT = "exp(-100*((x-0.5)^2+(y-0.5)^2))"
CASES = {
    "fixed data": {"source": SPOT},
    "a moving source": {"source": "exp(-100*((x-0.5-t)^2+(y-0.5)^2))"},
    "a fixed field times sin(t)": {"source": f"{SPOT}*sin(t)"},
    "the same, with all sides at 1": {"source": f"{SPOT}*sin(t)", "boundary": {"all": 1}},
    "x_min at sin(t)": {"boundary": {"x_min": "sin(t)"}},
    "y_min at sin(t)": {"boundary": {"y_min": "sin(t)"}},
    "all sides at sin(t)": {"boundary": {"all": "sin(t)"}},
    "x_min at sin(9*y - t)": {"boundary": {"x_min": "sin(9*y - t)"}},
}
LEAST_SECONDS = 0.25


def solve(steps, settings):
    with poisson.Simulation(**settings, time={"steps": steps}) as simulation:
        return simulation.solve()


def measure(settings):
    steps = 100
    while solve(steps, settings).seconds.solve < LEAST_SECONDS:
        steps *= 3
    reports = [solve(steps, settings) for _ in range(3)]
    seconds = statistics.median(report.seconds.solve for report in reports)
    return statistics.median(report.glups for report in reports), 1e6 * seconds / steps


def main(backend, side="2048", precision="float64"):
    common = {"backend": backend, "size": (int(side), int(side)), "precision": precision}
    print(f"| {side}², {precision}, {backend} | GLUP/s | µs a step |\n|---|---|---|")
    for name, data in CASES.items():
        glups, microseconds = measure({**common, "initial": "x*y", **data})
        print(f"| {name} | {glups:.4g} | {microseconds:.1f} |", flush=True)


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
