"""A resumed run ends with the bits and the count of an unbroken one."""

import random
import subprocess
import time

import numpy as np
import pytest

import poisson

PLATE = """grid = { size = [21, 18]; };
solver = { method = "jacobi"; };
equation = { source = "exp(x) * y"; initial = "x * y"; };
output = { probes = ([0.3, 0.6]); };
"""
INSULATED = 'boundary.all={ type = "neumann"; flux = 0; }', "equation.remove_mean=true"
DRIVEN = "boundary.x_min=sin(40 * t)", "equation.source=x * cos(t)"
EARLY, FEW = "solver.max_iterations=37", "time.steps=13"
EXPLICIT = "time.scheme=explicit"

# The settings of a run, what ends the whole of it, and what breaks it off.
RUNS = {
    "jacobi": ([], [], EARLY),
    "float32": (["solver.precision=float32", "solver.tolerance=1e-3"], [], EARLY),
    "change": (["solver.norm=change"], [], EARLY),
    "at its end": (["solver.norm=max_change"], [], "solver.max_iterations=1e6"),
    "no source": (["equation.source=0"], [], EARLY),
    "singular": (INSULATED, [], EARLY),
    "explicit": (["equation.capacity=1 + x", EXPLICIT], ["time.end=0.03"], FEW),
    "driven": ([*DRIVEN, EXPLICIT], ["time.end=0.03"], FEW),
    "output times": ([*DRIVEN, EXPLICIT, "output.times=[0.002, 0.01]"], ["time.end=0.03"], FEW),
    "implicit": (
        [*DRIVEN, "time.scheme=crank_nicolson", "time.step=0.01"],
        ["time.end=0.205"],
        FEW,
    ),
}


@pytest.fixture(autouse=True)
def _needs_hdf5(features):
    if "hdf5" not in features:
        pytest.skip("this build has no HDF5")


def outcome(solve, tmp_path, *arguments):
    report = solve(PLATE, *arguments, "--output", "u.npy")
    figures = [report[key] for key in ("status", "iterations", "time", "probes")]
    return [*figures, pytest.approx(report["norm"]), (tmp_path / "u.npy").read_bytes()]


@pytest.mark.parametrize("name", RUNS)
def test_another_strategy_and_back_end_go_on_with_the_same_bits(solve, tmp_path, name):
    settings, whole, part = RUNS[name]
    elsewhere = "kernel.backend=cpu", "kernel.strategy=per_row", "output.checkpoint=run.h5"
    solve(PLATE, *settings, part, *elsewhere, status=3 if part == EARLY else 0)
    resumed = outcome(solve, tmp_path, *settings, *whole, "--resume", "run.h5")
    assert resumed == outcome(solve, tmp_path, *settings, *whole)


def test_the_history_goes_on(solve, tmp_path):
    solve(PLATE, FEW, "output.history=a.csv", "output.checkpoint=run.h5")
    solve(PLATE, "time.steps=30", "output.history=a.csv", "--resume", "run.h5")
    solve(PLATE, "time.steps=30", "output.history=b.csv")
    resumed, whole = (np.loadtxt(tmp_path / f"{n}.csv", delimiter=",", skiprows=1) for n in "ab")
    assert np.array_equal(np.delete(resumed, 2, axis=1), np.delete(whole, 2, axis=1))
    assert np.all(np.diff(resumed[:, 2]) > 0)


def test_a_run_can_go_on_past_a_short_last_step(solve):
    heated = *INSULATED, "equation.source=2", "equation.initial=0", "time.step=3e-4"
    solve(PLATE, *heated, "time.end=0.001", "output.checkpoint=run.h5")
    report = solve(PLATE, *heated, "time.end=0.002", "--resume", "run.h5")
    assert (report["iterations"], report["time"]) == (8, 0.002)
    assert report["probes"][0] == pytest.approx(0.004, rel=1e-12)


def test_explicit_steps_go_on_as_such_with_the_end_alone(solve, tmp_path):
    solve(PLATE, FEW, "output.checkpoint=run.h5")
    resumed = outcome(solve, tmp_path, "time.end=0.03", "--resume", "run.h5")
    assert resumed == outcome(solve, tmp_path, "time.end=0.03", EXPLICIT)


def test_a_short_run_keeps_its_step_for_a_later_end(solve):
    first = solve(PLATE, "solver.method=auto", "time.end=0.01", "output.checkpoint=run.h5")
    second = solve(PLATE, "solver.method=auto", "time.end=0.02", "--resume", "run.h5")
    assert (first["iterations"], second["iterations"], second["scheme"]) == (2000, 4000, "explicit")


def test_a_step_that_is_only_stable_goes_on_as_in_release_1_0(solve):
    fast = "equation.reaction=5000", "solver.method=auto"
    first = solve(PLATE, *fast, FEW, "time.tolerance=0.1", "output.checkpoint=run.h5")
    for rest in ("time.steps=20", "time.end=0.01"):
        assert solve(PLATE, *fast, rest, "--resume", "run.h5")["time_step"] == first["time_step"]
    assert solve(PLATE, *fast, FEW)["time_step"] == pytest.approx(20 * 1e-4 / 5000)


def test_multigrid_goes_on_from_its_iterate(solve):
    method = "solver.method=multigrid", "solver.tolerance=1e-10"
    whole = solve(PLATE, *method)
    solve(PLATE, *method, "solver.max_iterations=4", "output.checkpoint=run.h5", status=3)
    resumed = solve(PLATE, *method, "--resume", "run.h5")
    assert abs(resumed["iterations"] - whole["iterations"]) <= 1
    assert resumed["probes"] == pytest.approx(whole["probes"], rel=1e-8)


@pytest.mark.parametrize("change", ["equation.source=1", "solver.weight=0.5", "time.steps=5"])
def test_another_problem_is_refused(solve, run, change):
    solve(PLATE, "output.checkpoint=run.h5")
    message = run("problem.cfg", "--set", change, "--resume", "run.h5", status=2).stderr
    assert "run.h5" in message
    assert "another problem" in message
    assert change.partition("=")[0].replace("steps", "scheme") in message


@pytest.mark.parametrize(
    "settings",
    [
        ["solver.tolerance=0", "solver.max_iterations=20000"],
        ["time.steps=20000"],
        ["time.scheme=backward_euler", "time.step=0.1", "time.steps=6"],
    ],
)
def test_timed_checkpoints_change_nothing(solve, tmp_path, settings):
    often = "output.checkpoint=run.h5", "output.checkpoint_seconds=0.001"
    assert outcome(solve, tmp_path, *settings, *often) == outcome(solve, tmp_path, *settings)


def test_a_hundred_kills_lose_nothing_past_the_last_checkpoint(solve, command, tmp_path):
    """Nothing drains the heat that is put in, so a lost or repeated step would show in the end."""
    h5py = pytest.importorskip("h5py")
    checkpoint, chance = tmp_path / "run.h5", random.Random(9)
    settings = [*INSULATED, "equation.source=sin(t) + x * cos(3 * t)", "kernel.threads=1"]
    solve(PLATE, *settings, "time.steps=1", "output.checkpoint=run.h5")
    endless = [*settings, "time.steps=1e12", "kernel.backend=cpu", "output.checkpoint=run.h5"]
    words = [command, "problem.cfg", "--quiet", "--resume", "run.h5"]
    for setting in [*endless, "output.checkpoint_seconds=0.0001"]:
        words += ["--set", setting]

    reached = 1
    for _ in range(100):
        before = checkpoint.stat().st_mtime_ns
        with subprocess.Popen(words, cwd=tmp_path) as process:
            while checkpoint.stat().st_mtime_ns == before and process.poll() is None:
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.005))
            process.kill()
        assert process.returncode == -9
        with h5py.File(checkpoint) as saved:
            assert saved.attrs["iteration"] > reached
            reached = int(saved.attrs["iteration"])

    settings.append(f"time.steps={reached + 10}")
    resumed = outcome(solve, tmp_path, *settings, "--resume", "run.h5")
    assert resumed == outcome(solve, tmp_path, *settings, "kernel.backend=cpu")


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("conductivity", ["1", "1 + x"])
@pytest.mark.parametrize("steps", [2, 10, 41])
def test_chosen_steps_go_on_with_the_same_bits(backend, tmp_path, precision, conductivity, steps):
    settings = {
        "backend": backend,
        "text": PLATE,
        "method": "multigrid",
        "precision": precision,
        "conductivity": conductivity,
        "boundary.x_min": "sin(40 * t) * (t > 0.01)",
        "times": [0.003, 0.02],
        "end": 0.1,
    }
    whole, path = poisson.solve(**settings), tmp_path / "run.h5"
    with poisson.Simulation(**settings, checkpoint=path, checkpoint_seconds=0) as first:
        first.initialise()
        assert first.advance(steps).time < 0.1
    with poisson.Simulation(**settings) as second:
        assert second.resume(path).iterations > 0
        assert second.finish().iterations == whole.report.iterations
        assert np.array_equal(second.field(), whole.field)
