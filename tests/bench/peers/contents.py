"""Times boxes with an electrode or a conductivity field, beside plain loops for the same problems.

They are the problems of `poisson bench`, in float64. The output is a Markdown table, and the exit
status is 1 if an answer differs or a row fails.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from compare import count_cores, table_line
from problem import REPEATS, TOLERANCE, Problem, median_seconds, source

HERE = Path(__file__).resolve().parent


class Case(NamedTuple):
    content: str  # "electrode", "field" or "empty".
    problem: Problem

    def __str__(self) -> str:
        method = "Jacobi" if self.problem.sweeps else "multigrid"
        return f"{method}, {self.problem.nodes}^{self.problem.dimensions}, {self.content}"


class Result(NamedTuple):
    seconds: float  # For the problem's sweeps, or for a solve.
    answer: list[float]  # The sums of u f and of u u.
    note: str


CASES = {
    "cpu": [
        Case("electrode", Problem(8192, sweeps=20, long_run=800)),
        Case("electrode", Problem(512, 3, sweeps=10, long_run=300)),
        Case("field", Problem(8192, sweeps=20, long_run=800)),
        Case("field", Problem(512, 3, sweeps=10, long_run=300)),
    ],
    "cuda": [
        Case("electrode", Problem(8192, sweeps=40, long_run=2400)),
        Case("electrode", Problem(512, 3, sweeps=20, long_run=360)),
        Case("field", Problem(8192, sweeps=40, long_run=1440)),
        Case("field", Problem(512, 3, sweeps=20, long_run=240)),
        Case("empty", Problem(768, 3, sweeps=12, long_run=300)),
        Case("empty", Problem(16384, sweeps=20, long_run=2800)),
        Case("electrode", Problem(512, 3)),
        Case("field", Problem(512, 3)),
    ],
}
# Whether the faces of each loop have weights. An electrode without them is a staircase.
LOOPS = {"electrode": [True, False], "field": [True], "empty": [False]}


def definitions(case: Case, weights: bool) -> list[str]:
    """What contents.h asks for."""
    return [
        f"-DN={case.problem.nodes}LL",
        f"-DD={case.problem.dimensions}",
        f"-DELECTRODE={int(case.content == 'electrode')}",
        f"-DWEIGHTS={int(weights)}",
    ]


class Host:
    def source(self, case: Case, scale: float) -> Any:
        f = source(case.problem, np)
        f *= scale
        if case.content == "electrode":  # See has_source() in contents.h.
            n = case.problem.nodes
            indices = np.ogrid[(slice(n),) * case.problem.dimensions]
            f[sum((i - 0.5 * (n - 1)) ** 2 for i in indices) < (0.2 * (n - 1) + 1) ** 2] = 0
        return f

    def answer(self, _case: Case, u: Any, f: Any, scale: float) -> list[float]:
        return [float(np.vdot(u, f)) / scale, float(np.vdot(u, u))]

    def used_memory(self) -> int:
        return 0

    def run_loop(self, case: Case, weights: bool) -> Result:
        with tempfile.TemporaryDirectory() as scratch:
            program = f"{scratch}/contents"
            flags = ["-O3", "-march=native", "-fopenmp", *definitions(case, weights)]
            subprocess.run(["gcc", *flags, HERE / "contents.c", "-o", program, "-lm"], check=True)
            row = json.loads(subprocess.check_output([program, str(case.problem.sweeps)]))
        return Result(row["seconds"], row["answer"], f"OpenMP, {row['note']}")


class Device:
    """Uses only its own kernels, since CuPy takes seconds to compile those of its operators."""

    LAUNCH = (1024,), (256,)

    def __init__(self) -> None:
        import cupy

        cupy.cuda.set_allocator(None)  # A pool would hide what poisson takes.
        self.cupy = cupy
        self.modules: dict[tuple[str, ...], Any] = {}

    def kernel(self, name: str, case: Case, weights: bool) -> Any:
        options = tuple(definitions(case, weights))
        if options not in self.modules:
            code = "".join((HERE / f"contents.{ending}").read_text() for ending in ("h", "cu"))
            self.modules[options] = self.cupy.RawModule(code=code, options=options)
        return self.modules[options].get_function(name)

    def source(self, case: Case, scale: float) -> Any:
        f = self.cupy.empty(case.problem.shape)
        fill = self.kernel("fill_source", case, LOOPS[case.content][0])
        fill(*self.LAUNCH, (f, np.float64(scale)))
        return f

    def answer(self, case: Case, u: Any, _f: Any, _scale: float) -> list[float]:
        parts = self.cupy.empty((self.LAUNCH[0][0] * self.LAUNCH[1][0], 2))
        self.kernel("sum_parts", case, LOOPS[case.content][0])(*self.LAUNCH, (u, parts))
        return [float(total) for total in parts.get().sum(axis=0)]

    def used_memory(self) -> int:
        free, total = self.cupy.cuda.runtime.memGetInfo()
        return int(total - free)

    def run_loop(self, case: Case, weights: bool) -> Result:
        cupy, problem, n = self.cupy, case.problem, case.problem.nodes
        f, held = self.source(case, 1), cupy.empty(problem.shape, "uint8")
        w = cupy.empty(problem.points * problem.dimensions if weights else 1)
        fields = [cupy.empty(problem.shape), cupy.empty(problem.shape)]
        self.kernel("set_up", case, weights)(*self.LAUNCH, (*fields, w, held))
        sweep = self.kernel("sweep", case, weights)
        blocks = (-(-n // 128), -(-n // 2), n - 2 if problem.dimensions == 3 else 1)

        def sweeps() -> None:
            for _ in range(problem.sweeps):
                sweep(blocks, (128, 2, 1), (fields[0], f, w, held, fields[1]))
                fields.reverse()
            cupy.cuda.Device().synchronize()

        sweeps()
        answer = self.answer(case, fields[0], f, 1)
        return Result(median_seconds(sweeps), answer, "CuPy RawKernel")


def settings(case: Case) -> dict[str, Any]:
    solid = case.problem.dimensions == 3
    if case.content == "field":
        return {"conductivity": "2 + sin(5*x) * cos(4*y)" + " * cos(3*z)" * solid}
    where = "(x - 0.5)^2 + (y - 0.5)^2" + " + (z - 0.5)^2" * solid + " < 0.2^2"
    return {"regions": [{"where": where, "value": 1}]} if case.content == "electrode" else {}


def time_sweeps(run: Any, case: Case, answer: Any, repeats: int) -> Result:
    # The default norm sweeps alike, but ends with one multigrid solve, which a short run feels.
    run.solve(method="jacobi", norm="residual", tolerance=0, max_iterations=case.problem.sweeps)
    sums = answer(run.field())
    long_run = {"tolerance": TOLERANCE, "max_iterations": case.problem.long_run}
    reports = [run.solve(**long_run) for _ in range(repeats)]
    last, seconds = reports[-1], statistics.median(r.seconds.solve for r in reports)
    note = f"{last.strategy}, depth {last.depth}, timed over {last.iterations} sweeps"
    return Result(seconds * case.problem.sweeps / last.iterations, sums, note)


def time_multigrid(run: Any, case: Case, machine: Host | Device, before: int) -> Result:
    """The peak is what the driver says is in use, asked every millisecond of the first solve."""
    peak, done = [before], threading.Event()

    def watch() -> None:
        while not done.wait(1e-3):
            peak[0] = max(peak[0], machine.used_memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        first = run.solve(method="multigrid", norm="residual", tolerance=TOLERANCE)
    finally:
        done.set()
        watcher.join()
    reports = [run.solve() for _ in range(REPEATS)]
    last, field = reports[-1], 8 * case.problem.points
    if last.status != "converged":
        raise RuntimeError(last.explanation)
    note = (
        f"{last.iterations} cycles, set-up {1e3 * first.seconds.setup:.0f} ms, peak "
        f"{(peak[0] - before) / field:.2f} fields ({last.memory / field:.2f} by the report)"
    )
    return Result(statistics.median(r.seconds.solve for r in reports), [], note)


def run_poisson(case: Case, machine: Host | Device, options: argparse.Namespace) -> Result:
    import poisson

    warnings.simplefilter("ignore", poisson.ConvergenceWarning)
    # So large a source weighs as much in a few sweeps as the electrode does.
    scale = (case.problem.nodes - 1) ** 2 if case.problem.sweeps else 1
    f = machine.source(case, scale)
    before = machine.used_memory()
    box = dict.fromkeys("xyz"[: case.problem.dimensions], (0, 1))
    with poisson.Simulation(source=f, backend=options.device, **box, **settings(case)) as run:
        if not case.problem.sweeps:
            return time_multigrid(run, case, machine, before)
        return time_sweeps(run, case, lambda u: machine.answer(case, u, f, scale), options.repeats)


def figure(result: Result, problem: Problem) -> str:
    if problem.sweeps:
        return f"{1e-9 * problem.points * problem.sweeps / result.seconds:.4g} GLUP/s"
    return f"{1e3 * result.seconds:.4g} ms"


def compare(case: Case, machine: Host | Device, options: argparse.Namespace) -> bool:
    """Prints a case's rows, and returns whether the answers agree."""
    problem, agree = case.problem, True
    ours = run_poisson(case, machine, options)
    print(table_line(case, "poisson", figure(ours, problem), "", "", ours.note), flush=True)
    for weights in LOOPS[case.content] if problem.sweeps and not options.alone else []:
        theirs = machine.run_loop(case, weights)
        staircase = case.content == "electrode" and not weights
        gap = max(abs(a / b - 1) for a, b in zip(theirs.answer, ours.answer))
        close = gap <= (10 / problem.nodes if staircase else 1e-9)
        word = "DIFFERS" if not close else "to first order" if staircase else "same"
        cells = figure(theirs, problem), f"{theirs.seconds / ours.seconds:.2f}"
        name = "loop, staircase" if staircase else "loop"
        print(table_line(case, name, *cells, f"{word} ({gap:.0e})", theirs.note), flush=True)
        agree &= close
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=CASES)
    parser.add_argument("--rows", type=int, nargs="+", help="only these cases, counted from 1")
    parser.add_argument("--alone", action="store_true", help="leave out the loops")
    parser.add_argument("--cores", type=int, default=count_cores(), help="threads")
    parser.add_argument("--repeats", type=int, default=REPEATS, help="of poisson's long run")
    parser.add_argument("--longer", type=int, default=1, help="a factor for that run's sweeps")
    parser.add_argument("--small", action="store_true", help="tiny grids, to try the drivers")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.cores)
    machine = Device() if options.device == "cuda" else Host()
    print(table_line("problem", "program", "result", "poisson's lead", "answer", "settings"))
    print("|---" * 6 + "|", flush=True)
    well = True
    for number, case in enumerate(CASES[options.device], 1):
        if options.rows and number not in options.rows:
            continue
        long_run = case.problem.long_run * options.longer
        case = case._replace(problem=case.problem._replace(long_run=long_run))
        if options.small:
            nodes = 65 if case.problem.dimensions == 3 else 257
            case = case._replace(problem=case.problem._replace(nodes=nodes))
        try:
            well &= compare(case, machine, options)
        except Exception as error:  # One failure must cost no other row.
            print(table_line(case, "", "failed", "", "", repr(error)[:300]), flush=True)
            well = False
    return 0 if well else 1


if __name__ == "__main__":
    sys.exit(main())
