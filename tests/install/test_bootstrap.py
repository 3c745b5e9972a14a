"""./bootstrap on a pretended machine, whose PATH holds only harmless tools and mocks."""

import os
import shutil
import subprocess

import pytest

REAL_TOOLS = ["cat", "chmod", "cp", "dirname", "echo", "env", "grep", "mkdir", "rm", "xargs"]
PRESENT = ["cc", "c++", "gfortran", "automake", "libtoolize", "mpicc", "mpirun", "cmake", "python3"]
MOCKS = {
    **dict.fromkeys(PRESENT, ""),
    "fc-list": "echo DejaVu",
    "id": 'echo "$MOCK_USER"',
    "pkg-config": '[ ! -e "$MOCK/absent/$2" ]',
    "sudo": 'echo sudo >>"$MOCK/log"; exec "$@"',
    "apt-get": """echo "apt-get $*" >>"$MOCK/log"
        [ ! -e "$MOCK/offline" ] || exit 100
        [ "$1" != install ] || rm -f "$MOCK"/absent/*""",
    "autoreconf": 'cp "$MOCK/bin/configure" .; : >Makefile.in',
    "configure": 'echo "configure $*" >>"$MOCK/log"; : >Makefile; : >config.h',
    "make": 'echo "make $*" | { read -r l; echo "$l"; echo "$l" >>"$MOCK/log"; }',
    "poisson": 'echo "solved $*"; exit 3',
}


class Machine:
    def __init__(self, root, source_dir):
        self.root = root
        for name in ("bin", "absent", "a checkout/build"):
            (root / name).mkdir(parents=True)
        for name in REAL_TOOLS:
            (root / "bin" / name).symlink_to(shutil.which(name))
        for name, body in MOCKS.items():
            self.add(name, body)
        shutil.copy(source_dir / "bootstrap", root / "a checkout")
        shutil.copy(root / "bin/poisson", root / "a checkout/build")

    def add(self, name, body=""):
        (self.root / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.root / "bin" / name).chmod(0o755)

    def lacks(self, *modules, tools=()):
        for module in modules:
            (self.root / "absent" / module).touch()
        for tool in tools:
            (self.root / "bin" / tool).unlink()

    def bootstrap(self, *arguments, status=0, user=1000, **variables):
        (self.root / "log").write_text("")
        variables.update(PATH=self.root / "bin", MOCK=self.root, MOCK_USER=str(user))
        result = subprocess.run(
            [self.root / "a checkout/bootstrap", *arguments],
            env={**variables, "PYTHON": "python3"},
            cwd=self.root,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stderr
        self.log = (self.root / "log").read_text()
        return result


@pytest.fixture
def machine(tmp_path, source_dir):
    return Machine(tmp_path, source_dir)


def test_needs_no_root_when_nothing_is_missing(machine):
    machine.bootstrap()
    assert [line.split()[0] for line in machine.log.splitlines()] == ["configure", "make"]


@pytest.mark.parametrize("user", [0, 1000])
def test_installs_and_names_only_what_is_missing(machine, user):
    machine.lacks("jansson", "cairo", "cmocka")
    assert "installing libjansson-dev libcairo2-dev\n" in machine.bootstrap(user=user).stderr
    assert "--no-install-recommends libjansson-dev libcairo2-dev\n" in machine.log
    assert ("sudo" in machine.log) == (user != 0)


def test_check_installs_the_tests_packages_and_configures_again(machine):
    machine.lacks("cmocka")
    machine.bootstrap()
    machine.bootstrap("check")
    assert "libcmocka-dev\n" in machine.log
    assert "configure" in machine.log
    assert machine.log.endswith(" check\n")


@pytest.mark.parametrize("tool", ["apt-get", "sudo"])
def test_lists_what_it_cannot_install(machine, tool):
    machine.lacks("libconfig", "libpng", tools=[tool])
    message = machine.bootstrap(status=1).stderr
    assert "run again: libconfig-dev\n" in message
    assert "optional: libpng-dev\n" in message
    assert machine.log == ""


def test_builds_without_optional_packages_when_offline(machine):
    machine.lacks("cairo")
    (machine.root / "offline").touch()
    assert "without these optional packages: libcairo2-dev" in machine.bootstrap().stderr
    assert "make" in machine.log


def test_run_gives_the_solve_its_arguments_output_and_status(machine):
    result = machine.bootstrap("run", "my problem.cfg", "--json", status=3)
    assert result.stdout == "solved my problem.cfg --json\n"


def test_configures_again_only_after_a_change(machine):
    machine.bootstrap()
    machine.bootstrap()
    assert "configure" not in machine.log
    machine.bootstrap(POISSON_CONFIGURE_FLAGS="--without-cuda CFLAGS='-O1 -g'")
    assert "configure --quiet --without-cuda CFLAGS=-O1 -g\n" in machine.log


def test_a_failed_build_is_not_run(machine):
    machine.add("make", "exit 2")
    assert machine.bootstrap("run", "a.cfg", status=2).stdout == ""


def test_points_out_a_gpu_without_a_toolkit(machine):
    machine.add("nvidia-smi")
    assert "put nvcc" in machine.bootstrap().stderr


def test_builds_for_the_cards_that_it_finds_unless_told_otherwise(machine):
    machine.bootstrap()
    assert "--with-cuda-arch" not in machine.log
    machine.add("nvidia-smi", "echo 12.0")
    machine.bootstrap()
    assert "configure --quiet --with-cuda-arch=native\n" in machine.log
    machine.bootstrap(POISSON_CONFIGURE_FLAGS="--with-cuda-arch=80")
    assert "configure --quiet --with-cuda-arch=80\n" in machine.log


@pytest.mark.parametrize("arguments", [["run"], ["chek"], ["check", "more"]])
def test_bad_usage_does_nothing(machine, arguments):
    assert machine.bootstrap(*arguments, status=2).stderr
    assert machine.log == ""


def test_a_working_mpi_is_not_installed_again(tmp_path, source_dir):
    """With the real wrapper, which adds its flags only when it is given a file."""
    compiler = shutil.which("mpicc")
    (tmp_path / "uses_mpi.c").write_text("#include <mpi.h>\n")
    words = [compiler, "-c", "uses_mpi.c"]
    if not compiler or subprocess.run(words, cwd=tmp_path, check=False).returncode:
        pytest.skip("there is no working mpicc")
    machine = Machine(tmp_path, source_dir)
    machine.add("mpicc", f'PATH="{os.environ["PATH"]}" exec "{compiler}" "$@"')
    machine.bootstrap()
    assert "apt-get" not in machine.log


def test_the_suite_needs_no_pytorch(tmp_path, source_dir, build_dir):
    """./bootstrap does not install it. A run that allows no skips must still notice."""
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError\n")
    words = [source_dir / "tests/support/run-test", "tests/gradients/test_torch.py.cpu.test"]
    for no_skips, status in (("", 77), ("1", 1)):
        changes = {"PYTHONPATH": str(tmp_path), "POISSON_NO_SKIPS": no_skips}
        result = subprocess.run(words, cwd=build_dir, env=os.environ | changes, check=False)
        assert result.returncode == status
