"""The example plugin of the back end under test serves every method as a built-in does."""

import json

import numpy as np
import pytest

GRID = 'grid = { size = [37, 29]; }; equation = { source = "x*y"; initial = "x*(1-x)"; };'
PROBLEMS = {
    "jacobi": GRID + "solver = { tolerance = 1e-2; };",
    "jacobi_3d": "grid = { size = [9, 12, 7]; }; boundary = { z_max = 1; };"
    'solver = { precision = "float32"; norm = "max_change"; tolerance = 1e-3; };',
    "explicit": GRID + 'time = { scheme = "explicit"; steps = 41; };'
    'boundary = { all = { type = "periodic"; }; };',
    "implicit": GRID + 'time = { scheme = "crank_nicolson"; step = 1e-3; steps = 3; };',
    "multigrid": 'grid = { size = [201, 150]; }; equation = { source = 1; conductivity = "1+x"; };'
    'solver = { method = "multigrid"; tolerance = 1e-9; };',
}


@pytest.fixture
def name(backend):
    return {"cpu": "strips", "cuda": "columns"}[backend]


@pytest.fixture
def plugin(build_dir, name):
    return build_dir / f"examples/.libs/{name}.so"


@pytest.mark.parametrize("problem", PROBLEMS)
def test_gives_the_bits_of_a_built_in(solve, tmp_path, plugin, name, problem):
    text = PROBLEMS[problem]
    built_in = solve(text, "kernel.strategy=per_entry", "--output", "built_in.npy")
    report = solve(text, f"kernel.strategy={name}", "--plugin", plugin, "--output", "plugin.npy")
    assert report["strategy"] == name
    assert report["iterations"] == built_in["iterations"] > 0
    assert np.array_equal(np.load(tmp_path / "plugin.npy"), np.load(tmp_path / "built_in.npy"))


def test_is_verified(run, plugin, name):
    result = json.loads(run("verify", "--plugin", plugin, "--json").stdout)
    (verdict,) = result["strategies"]
    assert result["verified"]
    assert verdict["name"] == name
    assert verdict["passes"]["passed"] > 400
    assert verdict["answers"] == {"passed": 4, "failed": 0, "declined": 0}


def test_is_listed_once_though_loaded_twice_and_by_a_bare_name(run, tmp_path, plugin, name):
    (tmp_path / "mine.so").symlink_to(plugin)
    listing = json.loads(
        run("strategies", "--plugin", "mine.so", "--plugin", plugin, "--json").stdout
    )
    assert [entry["name"] for entry in listing["strategies"]].count(name) == 1


def test_its_reason_for_declining_reaches_the_user(run, tmp_path, backend, plugin, name):
    kernel = f'kernel = {{ backend = "{backend}"; strategy = "{name}";\n block = [5000]; }};'
    (tmp_path / "a.cfg").write_text(f"{GRID}\n{kernel}")
    message = run("a.cfg", "--plugin", plugin, status=2).stderr
    assert "a.cfg:3: kernel.block" in message
    assert f"{name} declines" in message
