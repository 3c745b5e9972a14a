"""Fixtures for every pytest file: the back end under test, the trees and the command."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE_DIR = Path(__file__).resolve().parent.parent
BUILD_DIR = Path(os.environ.get("POISSON_BUILD_DIR", SOURCE_DIR / "build")).resolve()
sys.path.insert(0, str(BUILD_DIR / "python"))


def pytest_addoption(parser):
    parser.addoption("--backend", choices=["cpu", "cuda"], default="cpu")


def pytest_configure(config):
    config.addinivalue_line("markers", "cpu: collected only with --backend=cpu")
    config.addinivalue_line("markers", "cuda: collected only with --backend=cuda")
    config.addinivalue_line("markers", "cuda_build: collected only if the build has CUDA")


def pytest_collection_modifyitems(config, items):
    """A test that is not meant for this run is left out, so that a skip always means a lack."""
    absent = {"cpu", "cuda"} - {config.getoption("--backend")}
    if "cuda" not in built_features():
        absent.add("cuda_build")
    items[:] = [item for item in items if not any(map(item.get_closest_marker, absent))]


def pytest_sessionfinish(session, exitstatus):
    """pytest fails a file that is skipped whole, for having no tests. 77 is Automake's skip."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and "skipped" in outcomes:
        session.exitstatus = 77


def built_features():
    header = (BUILD_DIR / "config.h").read_text()
    return {name.lower() for name in re.findall(r"^#define HAVE_(\w+) 1", header, re.MULTILINE)}


@pytest.fixture(scope="session")
def source_dir():
    return SOURCE_DIR


@pytest.fixture(scope="session")
def build_dir():
    return BUILD_DIR


@pytest.fixture(scope="session")
def command():
    """The path of the `poisson` program."""
    return str(BUILD_DIR / "poisson")


@pytest.fixture(scope="session")
def features():
    """What the build has, of "cuda", "mpi", "hdf5", "png", "tiff" and "cairo"."""
    return built_features()


@pytest.fixture(scope="session")
def has_gpu():
    probe = subprocess.run([BUILD_DIR / "tests/support/find_gpu"], capture_output=True, check=False)
    return probe.returncode == 0


@pytest.fixture(scope="session")
def backend(request):
    name = request.config.getoption("--backend")
    if name == "cuda" and not request.getfixturevalue("has_gpu"):
        pytest.skip("no GPU")
    return name


@pytest.fixture
def run(command, tmp_path):
    """Runs the command in `tmp_path` with exactly these arguments, and checks its exit status."""

    def run_command(*arguments, status=0, **options):
        options = {"cwd": tmp_path, "timeout": 900, "capture_output": True, "text": True, **options}
        result = subprocess.run([command, *map(str, arguments)], check=False, **options)
        assert status is None or result.returncode == status, f"{result.stdout}{result.stderr}"
        return result

    return run_command


@pytest.fixture
def solve(run, backend, tmp_path):
    """Solves a .cfg file (a Path) or its text on the back end under test; returns the report.

    An argument of the form KEY=VALUE is given to --set; the others are passed on as they are.
    """

    def solve_problem(problem, *arguments, status=0):
        if isinstance(problem, str):
            (tmp_path / "problem.cfg").write_text(problem)
            problem = "problem.cfg"
        words = []
        for argument in map(str, (f"kernel.backend={backend}", *arguments)):
            words += ["--set", argument] if re.match(r"\w[\w.\[\]]*=", argument) else [argument]
        return json.loads(run(problem, "--json", *words, status=status).stdout)

    return solve_problem
