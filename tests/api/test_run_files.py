"""What a run writes: frames of the right sweep, the history, and all it can after a failure."""

import math
import os
import resource
import signal

import numpy as np
import pytest

DECAY = math.cos(math.pi / 16)
MODE = """grid = { size = [17, 17]; };
solver = { method = "jacobi"; };
equation = { source = "sin(pi*x) * sin(pi*y)"; };
output = { probes = ([0.5, 0.5], [0.25, 0.5]); };
"""


def centre_after(sweeps):
    return (1 - DECAY**sweeps) / (4 * 16**2 * (1 - DECAY))


def read_history(path):
    table = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    return dict(zip(["iteration", "norm", "seconds", "time", "centre"], table.T))


def test_the_report_has_every_member(solve, backend):
    report = solve(MODE, "equation.exact=0", "kernel.strategy=per_entry", "kernel.block=[8,4]")
    sweeps = math.ceil(math.log(1e-6) / math.log(DECAY))
    expected = {"status": "converged", "iterations": sweeps, "method": "jacobi", "size": [17, 17]}
    expected |= {"precision": "float64", "ranks": 1, "strategy": "per_entry", "backend": backend}
    expected |= {"device": 0, "block": [8, 4], "depth": 1, "time": 0, "removed_mean": 0}
    assert {key: report[key] for key in expected} == expected
    assert report["norm"] == report["residual"] == pytest.approx(DECAY**sweeps)
    assert report["error"]["max"] == report["probes"][0] == pytest.approx(centre_after(sweeps))
    assert report["source"] == pytest.approx(-sum(report["inflow"].values()), rel=1e-5)
    assert report["glups"] == pytest.approx(17 * 17 * sweeps / report["seconds"]["solve"] / 1e9)
    assert report["threads"] >= 1
    assert min(report["seconds"]["setup"], report["seconds"]["solve"]) > 0


@pytest.mark.parametrize("strategy", ["per_entry", "fused"])
@pytest.mark.parametrize("every", [1, 7])
def test_frame_k_holds_sweep_k(solve, tmp_path, strategy, every):
    limits = "solver.tolerance=0", "solver.max_iterations=23", f"kernel.strategy={strategy}"
    solve(MODE, *limits, f"output.every={every}", "--output", "u.npy")
    frames = {int(path.stem[2:]): np.load(path)[8, 8] for path in tmp_path.glob("u_*.npy")}
    assert frames == pytest.approx({k: centre_after(k) for k in range(every, 24, every)})
    assert np.load(tmp_path / "u.npy")[8, 8] == pytest.approx(centre_after(23))


def test_the_history_thins_out_and_ends_with_the_answer(solve, tmp_path):
    report = solve(MODE, "solver.tolerance=1e-9", "output.history=history.csv")
    history = read_history(tmp_path / "history.csv")
    sweeps = math.ceil(math.log(1e-9) / math.log(DECAY))
    assert report["iterations"] == sweeps
    assert list(history["iteration"]) == [*range(1000), *range(1000, sweeps, 10), sweeps]
    assert history["norm"] == pytest.approx(DECAY ** history["iteration"], rel=1e-4)
    assert history["centre"] == pytest.approx(centre_after(history["iteration"]))
    assert np.all(np.diff(history["seconds"]) > 0)


def test_a_cooling_curve_is_one_run(solve, tmp_path):
    cooling = "equation.source=0", "equation.initial=sin(pi*x) * sin(pi*y)"
    solve(MODE, *cooling, "time.step=5e-4", "time.steps=40", "output.history=cooling.csv")
    history = read_history(tmp_path / "cooling.csv")
    assert history["time"] == pytest.approx(5e-4 * np.arange(41))
    assert history["centre"] == pytest.approx((1 - 5e-4 * 1024 * (1 - DECAY)) ** np.arange(41))


@pytest.mark.parametrize("method", ["jacobi", "multigrid"])
def test_ten_runs_agree_and_pauses_change_nothing(solve, tmp_path, method):
    problem = MODE, "grid.size=[37, 29]", "equation.conductivity=1 + x", f"solver.method={method}"
    results = set()
    for number in range(10):
        pauses = ["output.history=history.csv"] if number == 0 else []
        report = solve(*problem, *pauses, "--output", "u.npy")
        results.add((report["iterations"], report["norm"], (tmp_path / "u.npy").read_bytes()))
    assert len(results) == 1


def test_paths_are_tried_before_the_solve(run, tmp_path, backend):
    np.save(tmp_path / "f.npy", np.ones((17, 17)))
    before = (tmp_path / "f.npy").read_bytes()
    (tmp_path / "endless.cfg").write_text(
        f"""grid = {{ size = [17, 17]; }}; equation = {{ source = {{ file = "f.npy"; }}; }};
        solver = {{ tolerance = 0; max_iterations = 1e15; }};
        kernel = {{ backend = "{backend}"; }};"""
    )
    missing = run("endless.cfg", "--output", "u.npy", "--output", "absent/u.npy", status=1)
    assert "absent/u.npy" in missing.stderr
    assert "f.npy" in run("endless.cfg", "--output", "./f.npy", status=2).stderr
    assert (tmp_path / "f.npy").read_bytes() == before
    assert sorted(os.listdir(tmp_path)) == ["endless.cfg", "f.npy"]


def test_one_failed_output_does_not_cost_the_others(run, tmp_path):
    def leave_room_for_npy_only():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    (tmp_path / "mode.cfg").write_text(MODE + 'kernel = { backend = "cpu"; };')
    (tmp_path / "u.dat").write_text("the old one")
    arguments = "mode.cfg", "--output", "u.dat", "--output", "u.npy", "--set", "output.every=300"
    result = run(*arguments, status=1, preexec_fn=leave_room_for_npy_only, restore_signals=False)
    assert "converged" in result.stdout
    assert "u.dat" in result.stderr
    assert (tmp_path / "u.dat").read_text() == "the old one"
    assert len(list(tmp_path.glob("u*.npy"))) == 3
