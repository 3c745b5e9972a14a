"""Fields and sides from files, on grids large enough to be streamed in several chunks."""

import numpy as np
import pytest

ONE_SWEEP = "solver = { tolerance = 0; max_iterations = 1; };"


def load(tmp_path):
    return np.load(tmp_path / "u.npy")


@pytest.mark.parametrize("shape", [(700, 801), (9, 300, 201), (3, 1000, 601)])
def test_one_sweep_from_files_is_the_plain_average(solve, tmp_path, shape):
    rng = np.random.default_rng(1)
    start, source = rng.random(shape), rng.random(shape)
    np.save(tmp_path / "start.npy", start)
    np.save(tmp_path / "source.npy", source)
    box = "".join(f"{axis} = [0, {n - 1}];" for axis, n in zip("xyz", shape[::-1]))
    report = solve(
        f"""grid = {{ size = {list(shape[::-1])}; {box} }};
        equation = {{ source = {{ file = "source.npy"; }}; initial = {{ file = "start.npy"; }}; }};
        boundary = {{ all = {{ file = "start.npy"; }}; }};
        {ONE_SWEEP}""",
        "--output",
        "u.npy",
    )
    axes = range(len(shape))
    inner = (slice(1, -1),) * len(shape)
    neighbours = sum(np.roll(start, by, axis) for axis in axes for by in (-1, 1))
    expected = start.copy()
    expected[inner] = ((neighbours + source) / (2 * len(shape)))[inner]
    assert np.abs(load(tmp_path) - expected).max() < 1e-15
    for _ in axes:
        source = source.sum(0) - (source[0] + source[-1]) / 2
    assert report["source"] == pytest.approx(source, rel=1e-12)


@pytest.mark.parametrize("formula", ["x", "y", "z", "x*z", "y + z", "x + 2*y*z"])
def test_formulas_of_any_variables_are_sampled_at_the_points(solve, tmp_path, formula):
    shape = (5, 400, 300)
    solve(
        f"""grid = {{ size = {list(shape[::-1])}; x = [-1, 2]; centering = "cell"; }};
        equation = {{ initial = "{formula}"; capacity = 1e300; }};
        time = {{ step = 1; steps = 1; }};""",
        "--output",
        "u.npy",
    )
    z, y, x = np.meshgrid(*((np.arange(n) + 0.5) / n for n in shape), indexing="ij")
    x = 3 * x - 1
    expected = {"x": x, "y": y, "z": z, "x*z": x * z, "y + z": y + z, "x + 2*y*z": x + 2 * y * z}
    assert np.abs(load(tmp_path) - expected[formula]).max() < 2e-15


def test_a_side_takes_a_file_of_its_own_shape(solve, tmp_path):
    rng = np.random.default_rng(2)
    faces = {"x_max": rng.random((4, 5)), "y_min": rng.random((4, 6)), "z_max": rng.random((5, 6))}
    for name, values in faces.items():
        np.save(tmp_path / f"{name}.npy", values)
    sides = "".join(f'{name} = {{ file = "{name}.npy"; }};' for name in faces)
    solve(f"grid = {{ size = [6, 5, 4]; }}; boundary = {{ {sides} }};", "--output", "u.npy")
    u = load(tmp_path)
    assert np.array_equal(u[-1], faces["z_max"])
    assert np.array_equal(u[1:-1, 0], faces["y_min"][1:-1])
    assert np.array_equal(u[1:-1, 1:-1, -1], faces["x_max"][1:-1, 1:-1])


def test_materials_and_electrodes_from_files(solve, tmp_path):
    layers = np.array([1.0, 2.0, 8.0, 0.5, 3.0, 1.0])
    np.save(tmp_path / "k.npy", np.tile(layers, (3, 1)))
    np.save(tmp_path / "plate.npy", np.tile(np.arange(6) == 5, (3, 1)))
    report = solve(
        """grid = { size = [6, 3]; x = [0, 6]; centering = "cell"; };
        equation = { conductivity = { file = "k.npy"; }; };
        boundary = { x_min = 0; all = { type = "neumann"; flux = 0; }; };
        regions = ({ name = "plate"; where = { file = "plate.npy"; }; value = 1; });
        solver = { tolerance = 1e-12; };"""
    )
    assert report["inflow"]["plate"] == pytest.approx(1 / (1 / layers[:5]).sum(), rel=1e-9)


@pytest.mark.parametrize(
    ("values", "parts"),
    [
        (np.ones((5, 4)), ["has shape (5, 4)", "(ny, nx) = (4, 5)", "it is the transpose"]),
        (np.ones((2, 3)), ["has shape (2, 3)", "(ny, nx) = (4, 5)", "fixed ones included"]),
        (1 - 2 * np.eye(4, 5, 3), ["is -1 at x = 0.75, y = 0 (index 3, 0)", "not be negative"]),
    ],
)
def test_a_bad_file_is_refused(run, backend, tmp_path, values, parts):
    np.save(tmp_path / "k.npy", values)
    (tmp_path / "a.cfg").write_text(
        'grid = { size = [5, 4]; };\nequation = { conductivity = { file = "k.npy"; }; };\n'
    )
    message = run("a.cfg", "--set", f"kernel.backend={backend}", "--output", "u.npy", status=2)
    for part in ["a.cfg:2: equation.conductivity", *parts]:
        assert part in message.stderr
    assert not (tmp_path / "u.npy").exists()
