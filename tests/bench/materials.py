"""Times multigrid on rough materials, set-up included, from arrays that lie on the device.

Each material is held at 1 and 0 on the two ends of x. A row is the median of three runs, each on
a new simulation, after one that loads the kernels. The exit status is 1 if a run does not converge.
"""

import argparse
import importlib
import sys
import time
from types import ModuleType
from typing import Any

import poisson

REPEATS = 3
BOUNDARY = {"x_min": 1, "x_max": 0, "all": {"type": "neumann", "flux": 0}}


def smoothed_noise(xp: ModuleType, size: int, width: float, solid: float) -> Any:
    """35 % pores, in noise that is smoothed by about a Gaussian of this width."""
    noise = xp.random.default_rng(0).random((size,) * 3, dtype="float32")
    for axis in range(3):
        for _ in range(round(2 * width**2)):
            noise = 0.5 * noise + 0.25 * (xp.roll(noise, 1, axis) + xp.roll(noise, -1, axis))
    return xp.where(noise < xp.quantile(noise[::3, ::3, ::3], 0.35), 1.0, solid)


def mixture(xp: ModuleType, size: int) -> Any:
    return xp.where(xp.random.default_rng(0).random((size, size)) < 0.5, 1.0, 1e4)


def run(conductivity: Any, tolerance: float, device: str) -> tuple[float, poisson.Report]:
    start = time.perf_counter()
    with poisson.Simulation(
        conductivity=conductivity,
        centering="cell",
        boundary=BOUNDARY,
        method="multigrid",
        tolerance=tolerance,
        backend=device,
    ) as simulation:
        report = simulation.solve()
        return time.perf_counter() - start, report


def print_row(name: str, conductivity: Any, tolerance: float, device: str) -> bool:
    runs = [run(conductivity, tolerance, device) for _ in range(1 + REPEATS)]
    whole, report = sorted(runs[1:], key=lambda each: each[0])[REPEATS // 2]
    seconds = (whole, report.seconds.setup, report.seconds.solve)
    cells = [name, f"{tolerance:g}", *(f"{1e3 * each:.0f} ms" for each in seconds)]
    cells += [str(report.iterations), report.status, f"{report.memory / conductivity.size:.0f}"]
    print("| " + " | ".join(cells) + " |", flush=True)
    return report.status == "converged"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--solid", type=float, default=0, help="the solid's conductivity")
    parser.add_argument("--width", type=float, default=2, help="of the smoothing, in voxels")
    parser.add_argument("--cube", type=int, default=512, help="voxels along the pores' side")
    parser.add_argument("--square", type=int, default=4096, help="cells along the mixture's side")
    options = parser.parse_args()
    xp = importlib.import_module("cupy" if options.device == "cuda" else "numpy")
    pores = smoothed_noise(xp, options.cube, options.width, options.solid)
    rows = [(f"35 % pores, {options.cube}^3", pores, tolerance) for tolerance in (1e-6, 1e-9)]
    rows.append((f"1 or 1e4 at random, {options.square}^2", mixture(xp, options.square), 1e-6))
    if options.device == "cuda":
        xp.get_default_memory_pool().free_all_blocks()
    print("| material | tolerance | whole | set-up | solve | cycles | status | bytes a cell |")
    print("|---" * 8 + "|")
    converged = [print_row(*row, options.device) for row in rows]
    return 0 if all(converged) else 1


if __name__ == "__main__":
    sys.exit(main())
