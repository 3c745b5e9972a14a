"""Solves a small problem of every kind, so that compute-sanitizer sees the library's kernels.

usage: python3 tests/support/tour.py cpu|cuda [PATTERN]...

A sanitizer's time goes by launches, so tolerances are loose. It runs the cases whose names hold a
PATTERN, and the exit status is 1 if one raises an error.
"""

import os
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

import poisson

# A name, and the keywords of a Simulation. `then` is what to do with it after a solve.
Cases = Iterator[tuple[str, dict[str, Any]]]

INSULATED = {"flux": 0}
PERIODIC = {"type": "periodic"}
OPEN = {"type": "open"}
ENDS = {"x_min": 1, "x_max": 0, "all": INSULATED}
FILM = {"transfer": 2, "ambient": 1}


def repeat(simulation: poisson.Simulation) -> None:
    simulation.solve(warm_start=True)


def differentiate(simulation: poisson.Simulation) -> None:
    simulation.sensitivity(np.ones_like(simulation.field()))


def solve_many(simulation: poisson.Simulation) -> None:
    shape = np.shape(simulation.field())
    simulation.solve_many(np.random.default_rng(1).normal(size=(5, *shape)))


def draw(simulation: poisson.Simulation) -> None:
    simulation.draw_model("model.png")


def resume(simulation: poisson.Simulation) -> None:
    simulation.resume("run.h5")


class Box:
    def __init__(self, *size: int) -> None:
        self.dimensions = len(size)
        self.nodes: dict[str, Any] = {"size": size}
        self.cells: dict[str, Any] = {"size": size, "centering": "cell"}
        self.noise = np.random.default_rng(0).random(size[::-1])
        self.rough = np.where(self.noise < 0.5, 1, 1e4)
        self.pores = 1.0 * (self.noise < 0.65)

    def ball(self, radius: float, x: float = 0.5) -> str:
        return f"hypot(x - {x}, y - 0.5{', z - 0.5' * (self.dimensions == 3)}) < {radius}"

    def body(self, **keys: Any) -> dict[str, Any]:
        return {**self.cells, "regions": [{"where": self.ball(0.23), **keys}]}


def in_both_precisions(box: Box) -> Cases:
    nodes, cells = {**box.nodes, "source": box.noise}, {**box.cells, "source": box.noise}
    multigrid, direct = {"method": "multigrid"}, {"method": "direct"}
    ring = {"boundary": {"x_min": PERIODIC, "x_max": PERIODIC, "all": INSULATED}}
    yield "multigrid", {**nodes, **multigrid, "then": repeat}
    yield "multigrid field", {**cells, **multigrid, "conductivity": 1 + box.noise, "then": repeat}
    yield "aggregation", {**cells, **multigrid, "conductivity": box.rough, "max_iterations": 3}
    yield "direct", {**nodes, **direct}
    yield "direct power of two", {"size": (33, 17, 17)[: box.dimensions], "source": "x*y", **direct}
    yield "direct channel", {**cells, **direct, **ring, "remove_mean": True}
    yield "moving source", {**box.nodes, "source": "exp(-9*(x - t)^2)*y", "steps": 3}
    yield "moving product", {**box.nodes, "source": "x*y*sin(t)", "steps": 40}
    yield "moving side", {**nodes, "boundary": {"x_min": "sin(t)"}, "steps": 40}


def steady(box: Box) -> Cases:
    axes, cells = "xyz"[: box.dimensions], {**box.cells, "source": box.noise}
    jacobi = {"size": (6,) * box.dimensions, "centering": "cell", "method": "jacobi"}
    singular = {"boundary": INSULATED, "remove_mean": True}
    graded = {axis: {"edges": [0, 0.4, 1], "cells": [6, 7], "ratio": [0.3, 9]} for axis in axes}
    sides = {"boundary": {"x_min": FILM, "y_min": {"flux": "x < 0.33"}, "all": 0}}
    yield "jacobi", {**jacobi, "source": 1, "exact": "x*y"}
    yield "jacobi voids", {**jacobi, "conductivity": "y < 0.7", "boundary": ENDS}
    yield "jacobi singular", {**jacobi, **singular, "source": "x"}
    yield "checkpoint", {**jacobi, "source": 1, "checkpoint": "run.h5", "then": resume}
    yield "periodic", {**cells, **singular, "boundary": PERIODIC, "method": "multigrid"}
    yield "extreme", {**cells, "conductivity": box.rough**3, "max_iterations": 2}
    yield "voids", {**box.cells, "conductivity": box.pores, "boundary": ENDS, "tolerance": 1e-4}
    yield "islands", {**cells, **singular, "conductivity": box.pores, "max_iterations": 2}
    yield "graded direct", {**graded, "source": "x", "method": "direct"}
    yield "graded", {**graded, "source": "x", "conductivity": ["1 + x", 100, 1][: len(axes)]}
    yield "open", {**cells, "boundary": OPEN}
    yield "jumps", {**cells, **sides, "conductivity": "x < 0.41 ? 1 : 50", "reaction": "y > 0.37"}
    yield "sensitivity", {**cells, **sides, "conductivity": 1 + box.noise, "then": differentiate}
    yield "many", {**cells, "conductivity": box.rough, "tolerance": 1e-6, "then": solve_many}


def regions(box: Box) -> Cases:
    ends, probes = {"boundary": ENDS}, {"probes": [[0.3] * box.dimensions]}
    # Tracing a sphere's surface ten more times takes long, and runs the same kernels.
    derivatives = {"then": differentiate} if box.dimensions == 2 else {}
    sheets = [
        {"where": "abs(x - 0.31) < 0.004", "conductivity": 1e-3},
        {"where": "abs(x - 0.7) < 0.003 && y > 0.4", "value": 0.2},
        {"where": "abs(x + 0.3*y - 0.6) < 0.01 && y < 0.6", "flux": 0},
        {"at": [0.2] * box.dimensions, "power": 1},
    ]
    masks = [{"where": box.pores, "conductivity": 3}, {"where": box.noise < 0.1, "value": 1}]
    yield "held", {**box.body(value=1), **probes, **derivatives, "capacitance": True}
    yield "held in open space", {**box.body(value=1), "boundary": OPEN, "max_iterations": 1}
    yield "robin", {**box.body(**FILM), **probes, **derivatives}
    yield "material", {**box.body(conductivity=9, resistance=0.1, power=2), **derivatives}
    yield "floating", {**box.body(inflow=1), **ends, "then": draw}
    yield "floating in pores", {**box.body(inflow=0), "conductivity": box.pores, **ends}
    yield "sheets", {**box.cells, **ends, **probes, "regions": sheets}
    yield "masks", {**box.cells, "regions": masks, "then": draw}


def transient_and_nonlinear(box: Box) -> Cases:
    radiating = {"emissivity": 0.7, "ambient": 200}
    for scheme in ("explicit", "backward_euler", "crank_nicolson", "tr_bdf2"):
        steps = {"scheme": scheme, "step": 1e-5, "steps": 2, "capacity": "1 + x"}
        yield scheme, {**box.body(transfer=1, ambient="t"), **steps, "source": "t*x"}
    yield "floating in time", {**box.body(inflow=1), "scheme": "tr_bdf2", "step": 1, "steps": 1}
    chosen = {"end": 1e-3, "scheme": "tr_bdf2", "tolerance": 0.1}
    yield "chosen steps", {**box.cells, "initial": "sin(pi*x)*sin(pi*y)", "time": chosen}
    latent = {"capacity": "1 + 20*exp(-(u/0.1)^2)", "scheme": "backward_euler"}
    yield "latent heat", {**box.cells, **latent, "initial": box.noise, "step": 1e-4, "steps": 1}
    yield "picard", {**box.cells, "conductivity": "(300/u)^1.3", "source": 1e3, "boundary": 300}
    yield "newton", {**box.body(source="-u^3"), "boundary": {"x_min": radiating, "all": 2}}
    yield "radiating body", {**box.body(**radiating), "boundary": 300}


def images(box: Box) -> Cases:
    image = {"image": np.uint8(np.digitize(box.noise, [0.2, 0.8])), "axes": "xy"}
    yield "effective", {**image, "phase": 1}
    yield (
        "effective phases",
        {**image, "map": {0: 0, 1: 1, 2: 0.01}, "files": "u.npy", "flux": True},
    )
    yield "effective contrast", {**image, "map": {0: 1e-8, 1: 1, 2: 0.01}}
    yield "effective tensor", {**image, "map": {0: 0, 1: 1, 2: 3}, "sides": "periodic"}
    yield "effective floats", {**image, "image": box.pores * box.rough}


def all_cases() -> Cases:
    for box in (Box(37, 30), Box(13, 11, 10)):
        for name, keys in in_both_precisions(box):
            for precision in ("float64", "float32"):
                yield f"{box.dimensions}D {name}, {precision}", {**keys, "precision": precision}
        for kind in (steady, regions, images, transient_and_nonlinear):
            yield from ((f"{box.dimensions}D {name}", keys) for name, keys in kind(box))
    # Some paths pay only where the sides are a small part of the grid.
    for name, keys in in_both_precisions(Box(400, 380)):
        if name.startswith(("moving", "aggregation")):
            yield f"large {name}", keys
    around = {"size": (21, 26), "geometry": "axisymmetric", "source": 1}
    yield "axisymmetric direct", {**around, "method": "direct"}
    yield "axisymmetric", {**around, "conductivity": "1 + x", "then": differentiate}


def run(then: Any = None, image: Any = None, **keys: Any) -> poisson.Report:
    keys.setdefault("tolerance", 1e-2)
    if image is not None:
        return poisson.effective(image, **keys)
    with poisson.Simulation(**keys) as simulation:
        simulation.solve()
        simulation.gradient()
        simulation.flux()
        report = simulation.report()
        if then:
            then(simulation)
        return report


def main(backend: str, *patterns: str) -> None:
    warnings.simplefilter("ignore", poisson.ConvergenceWarning)
    cases = [case for case in all_cases() if any(each in case[0] for each in patterns or [""])]
    if not cases:
        sys.exit("no case has such a name")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for number, (name, keys) in enumerate(cases, 1):
            print(f"{number} of {len(cases)}, {name}:", end=" ", flush=True)
            start = time.perf_counter()
            report = run(backend=backend, **keys)
            print(report.status, report.iterations, f"{time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
