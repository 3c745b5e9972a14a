"""The ways in which the product reaches users, each built from nothing outside the checkout.

`make distcheck` tries the tarball. The clones hold the latest commit, not the working tree. pip
needs a package index for setuptools.
"""

import os
import shlex
import shutil
import sys
import zipfile

import pytest
from outsider import MIDDLE, Outsider

QUICK = ["--without-cuda", "--enable-werror", "CFLAGS=-O1"]
BARE = ["--without-hdf5", "--without-png", "--without-tiff", "--without-cairo"]
# Two layers in series have their harmonic mean.
LAYERS = """
import numpy, poisson
report = poisson.effective(numpy.array([[0, 0, 1, 1]] * 4, "uint8"), map={0: 1, 1: 3}, axes="x")
print(report.effective.conductivity["x"])
"""


@pytest.fixture
def user(tmp_path):
    user = Outsider(tmp_path / "work")
    user.environment["POISSON_CONFIGURE_FLAGS"] = shlex.join(QUICK)
    return user


def pip_install_and_use(user, requirement):
    user.run(sys.executable, "-m", "venv", "--system-site-packages", "venv")
    user.run("venv/bin/pip", "install", requirement)
    assert user.solve_with_python("venv/bin/python") == MIDDLE
    assert float(user.run("venv/bin/python", "-c", LAYERS)) == pytest.approx(1.5)
    maps = user.run(
        "venv/bin/python", "-c", "import poisson; print(open('/proc/self/maps').read())"
    )
    loaded = {line.split()[-1] for line in maps.splitlines() if "libpoisson" in line}
    assert loaded == {str(next((user.folder / "venv/lib").rglob("poisson/libpoisson.so")))}


def test_a_clone_built_in_place_with_no_optional_formats(user, source_dir, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    user.run("git", "clone", source_dir.as_uri(), clone)
    user.run("autoreconf", "-i", cwd=clone)
    user.run("./configure", f"--prefix={prefix}", *QUICK, *BARE, cwd=clone)
    user.run("make", f"-j{len(os.sched_getaffinity(0))}", cwd=clone)
    user.run("make", "install", cwd=clone)
    shutil.rmtree(clone)
    user.use(prefix)
    assert user.solve_with_command() == MIDDLE
    assert user.solve_with_c() == MIDDLE
    assert user.solve_with_cmake() == MIDDLE
    assert user.solve_with_python() == MIDDLE


def test_a_wheel_from_a_git_url(user, source_dir):
    user.run(sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{source_dir.as_uri()}")
    (wheel,) = user.folder.glob("poisson_grid-*-py3-none-linux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"poisson/libpoisson.so", "poisson/py.typed"} <= set(archive.namelist())
    pip_install_and_use(user, wheel)
