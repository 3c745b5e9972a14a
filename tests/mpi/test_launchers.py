"""How the command is started: with differing settings, bound to cores, or by another program."""

import json
import os
import shlex

import numpy as np
import pytest
from launching import OPEN_MPI, finish, start

pytestmark = pytest.mark.usefixtures("open_mpi")
PLATE = """
    grid = { size = [5, 9]; };
    equation = { source = { file = "f.npy"; }; };
    regions = ({ where = "x > 0.7"; value = 2; });
    kernel = { backend = "cpu"; };
    output = { files = ["u.npy"]; };
"""


@pytest.fixture(autouse=True)
def plate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.cfg").write_text(PLATE)
    for name, value in {"f": 1.0, "copy": 1.0, "other": 2.0}.items():
        np.save(tmp_path / f"{name}.npy", np.full((9, 5), value))


def start_two(command, *settings):
    """The second rank also gets `settings`."""
    changes = [word for setting in settings for word in ("--set", setting)]
    solve = [command, "a.cfg", "--json"]
    return start(1, *solve, ":", "-n", 1, *solve, *changes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["solver.tolerance=1e-3", "grid.size=[5,8]"], "grid.size: rank 0 has [5, 9], but rank 1"),
        (["equation.source.file=other.npy"], "equation.source: rank 0 has a file with the"),
        (["equation.source=1"], "equation.source: rank 0 has a file, but rank 1 has 1;"),
        (["boundary.x_min=1"], "boundary.x_min: "),
        (["regions[0].value=3"], "regions[0].value: rank 0 has 2, but rank 1 has 3;"),
        (["regions.more={where=1;value=1;}"], "regions: "),
        (["solver.weight=1"], "solver.weight: "),
        (["time.steps=3"], "time: "),
        (["output.files=v.npy"], "output.files[0]: "),
    ],
)
def test_the_first_key_that_differs_is_named(command, tmp_path, settings, message):
    output, errors = finish(start_two(command, *settings), status=2, timeout=60)
    assert errors.count(message) == 1, errors
    assert "converged" not in output
    assert not (tmp_path / "u.npy").exists()


@pytest.mark.parametrize("source", ["./f.npy", "copy.npy"])
def test_what_may_differ_by_rank_does(command, tmp_path, source):
    settings = "kernel.threads=2", "kernel.device=1", f"output.files={tmp_path}/u.npy"
    output, _ = finish(start_two(command, *settings, f"equation.source.file={source}"))
    assert json.loads(output)["ranks"] == 2


def test_one_rank_has_the_threads_of_a_plain_run_unless_the_user_binds_it(run, command):
    unset = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}

    def threads(*words):
        process = start(1, *words, command, "a.cfg", "--json", crowded=False, env=unset)
        return json.loads(finish(process)[0])["threads"]

    plain = json.loads(run("a.cfg", "--json", env=unset).stdout)["threads"]
    assert threads() == plain
    assert threads("sh", "-c", '"$@"; exit', "sh") == plain
    assert threads("--bind-to", "hwthread") == 1


def test_a_command_that_a_rank_starts_runs_alone(build_dir, command):
    line = shlex.join([command, "a.cfg", "--json"]) + "; exit"
    output, _ = finish(start(2, build_dir / "tests/mpi/host", line), timeout=60)
    assert json.loads(output)["ranks"] == 1


def test_a_wrapper_script_is_no_rank(command):
    output, _ = finish(start(2, "sh", "-c", '"$@"; exit', "sh", command, "a.cfg", "--json"))
    assert json.loads(output)["ranks"] == 2


@pytest.mark.parametrize(("wish", "status"), [("0", 0), ("1", 0), ("perhaps", 2)])
def test_the_override_for_device_memory_is_checked(command, wish, status):
    variables = os.environ | {"POISSON_CUDA_AWARE_MPI": wish}
    _, errors = finish(start(2, command, "a.cfg", env=variables), status)
    assert ("POISSON_CUDA_AWARE_MPI" in errors) == (status != 0)


def test_no_launcher_no_mpi(run):
    # MPI could not start with this.
    broken = os.environ | {"OMPI_MCA_pml": "none", "SLURM_NTASKS": "4"}
    assert json.loads(run("a.cfg", "--json", env=broken).stdout)["ranks"] == 1


def test_the_launcher_of_another_mpi_is_refused(run):
    foreign = {"PMI_RANK": "0", "PMI_SIZE": "4", "OMPI_MCA_ess_singleton_isolated": "1"}
    result = run("a.cfg", status=1, env=os.environ | OPEN_MPI | foreign)
    assert "launched as 4 ranks" in result.stderr
