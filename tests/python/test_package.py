"""The Python package with NumPy arrays. The grid holds quadratics exactly."""

import gc
import os
import re
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import poisson

Y, X = np.mgrid[0:1:9j, 0:1:13j]
BOWL = X**2 + 2 * Y**2  # Its source is -6.
ENDLESS = {"size": (300, 300), "source": 1, "tolerance": 0, "max_iterations": 10**12}
close = partial(np.testing.assert_allclose, rtol=0, atol=1e-9)


@pytest.fixture
def solve(backend):
    return partial(poisson.solve, backend=backend, tolerance=1e-12)


@pytest.fixture
def simulation(backend):
    return partial(poisson.Simulation, backend=backend, tolerance=1e-12)


def test_a_file_gives_what_the_command_gives(run, backend, tmp_path):
    path = tmp_path / "plate.cfg"
    path.write_text('grid = { size = [13, 9]; }; equation = { source = "x"; };')
    run(path, "--set", f"kernel.backend={backend}", "--output", "u.npy")
    field, report = poisson.solve(path, backend=backend)
    assert np.array_equal(field, np.load(tmp_path / "u.npy"))
    assert (report.status, report.size, report.backend) == ("converged", (13, 9), backend)


@pytest.mark.parametrize("method", ["jacobi", "multigrid"])
def test_arrays_give_the_size_and_the_report_is_whole(solve, method):
    field, report = solve(
        source=np.full((9, 13), -6), boundary=BOWL, exact=BOWL, probes=[(0.5, 0.25)], method=method
    )
    close(field, BOWL)
    assert report.ok and report.method == method and report.seconds.solve > 0
    assert report.error.max == pytest.approx(abs(field - BOWL).max(), abs=1e-15)
    assert report.probes == pytest.approx([0.375])
    assert sum(report.inflow.values()) == pytest.approx(-report.source)


def test_sides_take_groups_formulas_and_arrays_without_their_axis(solve):
    sides = {
        "x_min": BOWL[:, 0],
        "x_max": {"flux": np.full(9, 2.0), "type": "neumann"},
        "y_min": list(BOWL[0]),
        "y_max": "x^2 + 2",
    }
    close(solve(boundary=sides, source=-6, size=(13, 9)).field, BOWL)


def test_three_dimensions(simulation):
    with simulation(size=(5, 6, 7), z=(1, 3), source=-12) as box:
        x, y, z = box.grid.coordinates()
        exact = x**2 + 2 * y**2 + 3 * z**2
        box.solve(boundary={"all": exact, "y_max": exact[:, -1, :], "z_min": exact[0]})
        assert exact.shape == box.grid.shape == (7, 6, 5) and z.max() == pytest.approx(3)
        close(box.field(), exact)


def test_regions(simulation):
    wall = np.isclose(X, 0.5)
    sides = {"all": {"type": "neumann", "flux": 0}, "x_min": 0, "x_max": 0}
    with simulation(regions=[{"name": 'a "b"', "where": wall, "value": 1}], boundary=sides) as gap:
        gap.solve()
        close(gap.field(), 1 - 2 * abs(X - 0.5))
        assert gap.report().inflow['a "b"'] == pytest.approx(4)
        gap.solve(regions={"core": {"where": "x > 0.9", "value": 0}})
        assert len(gap.report().inflow) == 6


def test_paths_are_files_whatever_their_characters(solve, tmp_path):
    source, target = tmp_path / 'in "\\t é.npy', tmp_path / "out, \\new.npy"
    np.save(source, np.full((9, 13), -6.0))
    field = solve(size=(13, 9), source=source, boundary=BOWL, files=[target]).field
    close(field, BOWL)
    assert np.array_equal(np.load(target), field)


def test_repeated_solves_see_changes_in_place_and_can_start_warm(simulation):
    source, sides = np.full((9, 13), -6.0), BOWL.copy()
    with simulation(source=source, boundary=sides, method="multigrid") as bowl:
        cold = bowl.solve().iterations
        source *= 3
        sides *= 3
        bowl.solve()
        close(bowl.field(), 3 * BOWL)
        assert bowl.solve(warm_start=True).iterations <= 1 < cold


def test_borrowed_arrays_are_kept_alive(simulation):
    with simulation(source=np.full((9, 13), -6.0), boundary=BOWL + 0) as bowl:
        gc.collect()
        litter = [np.full((9, 13), np.nan) for _ in range(50)]
        bowl.solve()
        close(bowl.field(), BOWL)
        del litter


def test_advance_takes_explicit_steps(simulation):
    mode, step = np.sin(np.pi * X) * np.sin(np.pi * Y), 1e-3
    eigenvalue = sum(4 * n**2 * np.sin(np.pi / (2 * n)) ** 2 for n in (12, 8))
    with simulation(initial=mode, time={"scheme": "explicit", "step": step, "steps": 9}) as heat:
        heat.initialise()
        assert heat.advance(4).time == pytest.approx(4 * step)
        close(heat.field(), (1 - step * eigenvalue) ** 4 * mode)
        assert heat.finish().iterations == 9


def test_resume(simulation, features, tmp_path):
    if "hdf5" not in features:
        pytest.skip("no HDF5")
    sweeps = partial(simulation, size=(9, 9), source=1, tolerance=0)
    sweeps(checkpoint=tmp_path / "run.h5").solve(max_iterations=5)
    resumed, unbroken = sweeps(max_iterations=12), sweeps(max_iterations=12)
    assert resumed.resume(tmp_path / "run.h5").iterations == 5
    assert resumed.finish().iterations == unbroken.solve().iterations == 12
    assert np.array_equal(resumed.field(), unbroken.field())


def test_keys_read_back_and_reset():
    settings = poisson.Simulation(text="solver = { weight = 0.5; };", precision=np.float32)
    assert (settings["solver.weight"], settings["precision"]) == ("0.5", "float32")
    settings["solver.precision"] = None
    assert settings["precision"] == "float64"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"solver": {"tolerence": 1}}, "tolerance"),
        ({"source": "sin(x"}, "equation.source"),
        ({"source": "1\0+ x"}, "NUL"),
        ({"source": np.full((9, 13), np.nan)}, "equation.source"),
        ({"source": np.zeros((13, 9))}, "equation.source"),
        ({"source": np.zeros((9, 13), complex)}, "float64 or float32"),
        ({"source": np.ma.masked_less(X, 0.5)}, "masked"),
        ({"source": [[1, 2], [3]]}, "equation.source"),
        ({"source": np.zeros(13)}, "shape"),
        ({"source": object()}, "cannot be used"),
        ({"max_iterations": 2.5}, "max_iterations"),
        ({"out": np.zeros((9, 12))}, "12"),
        ({"out": np.zeros((9, 13), int)}, "float64 or float32"),
        ({"out": np.broadcast_to(X[0], (9, 13))}, "read-only"),
        ({"plugins": ["absent.so"]}, "absent.so"),
    ],
)
def test_bad_input(solve, settings, message):
    with pytest.raises(poisson.InputError, match=message):
        solve(size=(13, 9), **settings)


def test_a_missing_device_is_the_machines_fault():
    with pytest.raises(poisson.MachineError):
        poisson.solve(size=(5, 5), backend="cuda", device=poisson.device_count())


def test_misuse_is_refused(simulation):
    with simulation(**ENDLESS, progress=lambda _: busy.close()) as busy:
        with pytest.raises(poisson.InputError):
            busy.report()
        with pytest.raises(poisson.InputError, match="busy"):
            busy.solve()
    with pytest.raises(poisson.InputError, match="closed"):
        busy.solve()


def test_falling_short_warns(solve):
    with pytest.warns(poisson.ConvergenceWarning, match="max_iterations") as caught:
        report = solve(size=(33, 33), source=1, method="jacobi", max_iterations=3).report
    assert not report.ok and report.iterations == 3
    assert caught[0].filename == __file__


def test_notes_reach_the_report(solve):
    report = solve(size=(9, 9), source=1, strategy="per_entry", depth=4).report
    assert any("depth" in note for note in report.notes)


def test_progress_cancels(solve):
    seen = []
    report = solve(**ENDLESS, progress=lambda state: seen.append(state) or len(seen) == 2).report
    assert report.status == "interrupted"
    assert 0 < seen[0].iterations < seen[1].iterations <= report.iterations


def test_ctrl_c_from_a_thread_that_needs_the_gil(simulation):
    """The timer can only fire while the solve has released the GIL."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with simulation(**ENDLESS) as endless:
        endless.initialise()
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            endless.finish()
        assert endless.report().status == "interrupted"
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


class Stop(Exception):
    pass


def stop(number, _):
    raise Stop(number)


@pytest.fixture
def handlers():
    """Some signals that a test may handle."""
    numbers = (signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGRTMIN + 1)
    previous = [signal.getsignal(number) for number in numbers]
    yield numbers
    for number, handler in zip(numbers, previous):
        signal.signal(number, handler)


def signal_soon(*numbers):
    """To the solving thread, while that is inside the library."""
    solver = threading.get_ident()
    threading.Timer(0.03, lambda: [signal.pthread_kill(solver, n) for n in numbers]).start()


def test_what_any_signals_handler_raises_reaches_the_caller(simulation, handlers):
    for number in handlers:
        signal.signal(number, stop)
        once = iter([number])
        with simulation(**ENDLESS, progress=lambda _, once=once: signal_soon(*once)) as endless:
            with pytest.raises(Stop, match=f"^{int(number)}$"):
                endless.solve()
            assert endless.report().status == "interrupted"
        assert signal.getsignal(number) is stop


def test_a_handler_may_return_or_install_another(simulation, handlers):
    def first(number, _):
        signal.signal(number, stop)
        signal_soon(number)
        return True

    signal.signal(handlers[0], first)
    once = iter(handlers[:1])
    with pytest.raises(Stop):
        simulation(**ENDLESS, progress=lambda _: signal_soon(*once)).solve()
    assert signal.getsignal(handlers[0]) is stop


def test_python_runs_between_progress_calls(simulation):
    """With the GIL held, this thread could count only during the callbacks."""
    ticks, seen = 0, []
    endless = simulation(**ENDLESS, progress=lambda _: seen.append(ticks) or len(seen) == 4)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(endless.solve)
        while not future.done():
            time.sleep(0.001)
            ticks += 1
    assert future.result().status == "interrupted"
    assert seen[-1] - seen[0] > 12


@pytest.mark.parametrize(
    "side",
    [
        {"flux": 0},
        {"value": 3},
        {"array": np.ones((9, 13), bool), "map": {1: 3}},
        {"ambient": 3, "transfer": 2},
        {"emissivity": 1, "ambient": 3},
    ],
)
def test_one_sides_keys_as_the_boundary_hold_on_every_side(solve, side):
    text = "boundary = { y_max = 5; all = { type = neumann; flux = 1; }; };"
    close(solve(text=text, size=(13, 9), source=3, reaction=1, boundary=side).field, 3)


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        ("1,n/a,3,4", "is not a number"),
        (",2,5,4", "the first cell is empty"),
        ("a,b,c,d", None),
        ("run,7", None),
    ],
)
def test_a_table_that_gives_the_size_loses_no_faulty_first_row(solve, tmp_path, first, cause):
    path = tmp_path / "f.csv"
    path.write_text(first + "\n5,6,7,8" * 4)
    if cause is None:
        assert solve(source=path).field.shape == (4, 4)
    else:
        with pytest.raises(poisson.InputError, match=cause):
            solve(source=path)


def test_a_bare_boundary_overrides_the_sides_of_a_file(solve):
    text = "boundary = { x_min = { flux = 1; }; y_max = 5; all = 2; };"
    close(solve(text=text, source=-6, boundary=BOWL).field, BOWL)


def test_a_path_is_never_read_as_a_list(solve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    solve(size=(5, 5), files=Path("[1] u.npy"), history=Path("{1}.csv"))
    assert (tmp_path / "[1] u.npy").exists() and (tmp_path / "{1}.csv").exists()


@pytest.mark.parametrize("scheme", ["explicit", "backward_euler", "crank_nicolson"])
@pytest.mark.parametrize("key", ["source", "boundary"])
def test_data_that_turn_bad_leave_the_last_good_step(simulation, features, tmp_path, scheme, key):
    good, bad = "1 + x * t", "t < 0.0055 ? 1 + x * t : 1 / 0"
    problem = partial(simulation, size=(9, 9), method="jacobi", scheme=scheme, step=1e-3, steps=8)
    unbroken, broken = problem(**{key: good}), problem(**{key: bad})
    checkpoint = tmp_path / "run.h5" if "hdf5" in features else None
    with pytest.raises(poisson.InputError, match=r"infinite .* at t = 0\.006"):
        broken.solve(checkpoint=checkpoint)
    unbroken.solve(steps=5)
    assert np.array_equal(broken.field(), unbroken.field())
    assert broken.report().iterations == 5
    assert broken.report().inflow == unbroken.report().inflow
    if checkpoint:
        resumed = problem(**{key: bad})
        assert resumed.resume(checkpoint).iterations == 5
        assert np.array_equal(resumed.field(), unbroken.field())
    broken[key], unbroken["steps"] = good, 8
    assert broken.finish().time == unbroken.finish().time
    assert np.array_equal(broken.field(), unbroken.field())


def test_a_stream_lives_as_long_as_the_simulation(simulation):
    class DefaultStream:
        ptr = 0

    stream = DefaultStream()
    plate, watch = simulation(size=(5, 5), stream=stream), weakref.ref(stream)
    del stream
    assert plate.solve().ok and watch() is not None


def test_a_forked_child_solves_after_its_parent_has_used_threads():
    script = """if True:
        import os, signal, sys, poisson
        def solve():
            problem = {"size": (300, 300), "source": "x * y", "method": "multigrid"}
            return poisson.solve(**problem, backend="cpu", threads=2).field
        field = solve()
        if not os.fork():
            signal.alarm(60)
            os._exit(0 if (solve() == field).all() else 1)
        sys.exit(os.wait()[1] != 0)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_renamed_region_keeps_its_array(simulation):
    value = BOWL.copy()
    watch = weakref.ref(value)
    plate = simulation(regions={"a": {"where": "x < 0.3", "value": value}}, source=0 * BOWL)
    del value
    plate["regions.a.name"] = "b"
    plate["regions.a"] = {"where": "x > 0.7", "value": 1}
    assert plate.solve().ok and watch() is not None
    close(plate.field()[:, :4], BOWL[:, :4])


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_file_that_h5py_has_open_is_read_unless_it_may_be_stale(solve, features, tmp_path, mode):
    h5py = pytest.importorskip("h5py")
    if "hdf5" not in features:
        pytest.skip("this build has no HDF5")
    path = tmp_path / "bowl.h5"
    with h5py.File(path, "w") as file:
        file["u"] = BOWL
    # A wheel brings its own libhdf5, whose unflushed values ours cannot see.
    apart = (Path(h5py.__file__).parents[1] / "h5py.libs").is_dir()
    with h5py.File(path, mode) as file:
        if apart and mode == "r+":
            with pytest.raises(poisson.InputError, match="open for writing"):
                solve(size=(13, 9), source=-6, boundary=path)
        else:
            close(solve(size=(13, 9), source=-6, boundary=path).field, file["u"][:])


def test_strategies_and_features(backend, features):
    usable = {s.name for s in poisson.Simulation().strategies() if s.backend == backend}
    assert {"per_row", "per_entry", "tiled", "fused"} <= usable
    assert poisson.features() == features & {"cuda", "mpi", "hdf5", "png", "tiff", "cairo"}


def test_the_manuals_examples_run(source_dir, capsys):
    page, names = (source_dir / "doc/python.md").read_text(), {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
        assert names["report"].status == "converged"
    assert "(129, 257)" in capsys.readouterr().out


@pytest.mark.cpu
def test_the_tour_for_sanitizers_reaches_its_end(source_dir, features):
    if not {"hdf5", "cairo"} <= features:
        pytest.skip("it draws, and writes a checkpoint")
    words = [sys.executable, source_dir / "tests/support/tour.py", "cpu"]
    lines = subprocess.check_output(words, text=True).splitlines()
    assert lines[-1].startswith(f"{len(lines)} of {len(lines)},")
