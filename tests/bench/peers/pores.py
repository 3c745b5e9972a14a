"""Runs poisson and hypre's BoomerAMG on the pores of an image, and prints a Markdown table.

The pores are held at 1 and 0 on the two ends of x, and solved to a residual of 1e-8 on the CPU.
Times include the set-up, but not the making of hypre's matrix. Pores that touch neither end are
closed first, since they would make that matrix singular. The exit status is 1 if an answer differs.
"""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from compare import LAUNCHER, c_driver, count_cores, judge, rows_of, table_line
from problem import TOLERANCE, Problem, median_seconds
from scipy import ndimage


def read_pores(path: Path, phase: int, size: int) -> Any:
    image = (
        np.load(path) if path.suffix == ".npy" else importlib.import_module("tifffile").imread(path)
    )
    clusters, _ = ndimage.label(image[:size, :size, :size] == phase)
    return np.isin(clusters, np.union1d(clusters[..., 0], clusters[..., -1])) & (clusters > 0)


def run_poisson(pores: Any, solid: float, cores: int) -> dict[str, Any]:
    import poisson

    problem = {
        "conductivity": np.where(pores, 1.0, solid),
        "centering": "cell",
        "boundary": {"x_min": 1, "x_max": 0, "all": {"type": "neumann", "flux": 0}},
        **{axis: (0, count) for axis, count in zip("zyx", pores.shape)},
        **{"method": "multigrid", "norm": "residual", "tolerance": TOLERANCE},
        **{"backend": "cpu", "threads": cores},
    }

    def solve() -> None:
        with poisson.Simulation(**problem) as simulation:
            simulation.solve()

    seconds = median_seconds(solve)
    field, report = poisson.solve(**problem)
    u = np.where(pores, field, 0)
    note = f"{report.iterations} cycles, set-up {1e3 * report.seconds.setup:.0f} ms"
    sums = [2 * u[..., 0].sum(), (u * u).sum()]
    return {"program": "poisson", "seconds": seconds, "answer": sums, "note": note}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", type=Path, help="a .npy file, or a TIFF stack (needs tifffile)")
    parser.add_argument("--phase", type=int, default=0, help="the label of the pores")
    parser.add_argument("--size", type=int, default=128, help="the side of the corner to take")
    parser.add_argument(
        "--solid", type=float, default=0, help="poisson's conductivity for the rest"
    )
    parser.add_argument("--cores", type=int, default=count_cores(), help="threads, and MPI ranks")
    parser.add_argument("--seconds", type=int, default=600, help="the limit for hypre")
    parser.add_argument("--hypre", type=Path, help="boomeramg.c, already compiled")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.cores)
    pores = read_pores(options.image, options.phase, options.size)
    rows = [run_poisson(pores, options.solid, options.cores)]
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        pores.astype("uint8").tofile(options.scratch / "pores")
        command = [*LAUNCHER, "-n", options.cores, c_driver("boomeramg", options)]
        rows += rows_of([*command, options.scratch / "pores", *pores.shape[::-1]], "hypre", options)
    print(table_line("program", "result", "poisson's lead", "answer", "settings"))
    print("|---" * 5 + "|")
    well = True
    for row in rows:
        if "skipped" in row:
            sys.exit(f"hypre failed: {row['skipped']}")
        lead, verdict = judge(row, rows[0], Problem(options.size, 3))
        print(
            table_line(row["program"], f"{1e3 * row['seconds']:.0f} ms", lead, verdict, row["note"])
        )
        well &= "DIFFERS" not in verdict
    return 0 if well else 1


if __name__ == "__main__":
    sys.exit(main())
