"""The ways in which the product reaches users, each built from nothing outside the checkout.

The clones hold the latest commit, not the working tree. pip needs a package index for setuptools.
"""

import os
import shlex
import shutil
import sys
import zipfile

import pytest
from outsider import MIDDLE, Outsider

QUICK = ["--without-cuda", "CFLAGS=-O1 -g"]


@pytest.fixture
def user(tmp_path):
    user = Outsider(tmp_path / "work")
    user.environment["POISSON_CONFIGURE_FLAGS"] = shlex.join(QUICK)
    return user


def install_and_use(user, tree, build, prefix):
    build.mkdir(exist_ok=True)
    user.run(f"{os.path.relpath(tree, build)}/configure", f"--prefix={prefix}", *QUICK, cwd=build)
    user.run("make", f"-j{len(os.sched_getaffinity(0))}", cwd=build)
    user.run("make", "install", cwd=build)
    shutil.rmtree(tree)
    user.use(prefix)
    assert user.solve_with_command() == MIDDLE
    assert user.solve_with_c() == MIDDLE
    assert user.solve_with_cmake() == MIDDLE
    assert user.solve_with_python() == MIDDLE


def pip_install_and_use(user, requirement):
    user.run(sys.executable, "-m", "venv", "--system-site-packages", "venv")
    user.run("venv/bin/pip", "install", requirement)
    assert user.solve_with_python("venv/bin/python") == MIDDLE
    maps = user.run(
        "venv/bin/python", "-c", "import poisson; print(open('/proc/self/maps').read())"
    )
    loaded = {line.split()[-1] for line in maps.splitlines() if "libpoisson" in line}
    assert loaded == {str(next((user.folder / "venv/lib").rglob("poisson/libpoisson.so")))}


def test_tarball(user, build_dir, tmp_path):
    user.run("make", "-C", build_dir, "dist")
    name = user.run("make", "-s", "-C", build_dir, "print-distdir").strip()
    user.run("tar", "-xzf", build_dir / f"{name}.tar.gz", cwd=tmp_path)
    install_and_use(user, tmp_path / name, tmp_path / name / "build", tmp_path / "prefix")


def test_clone_built_in_place(user, source_dir, tmp_path):
    user.run("git", "clone", source_dir.as_uri(), tmp_path / "clone")
    user.run("autoreconf", "-i", cwd=tmp_path / "clone")
    install_and_use(user, tmp_path / "clone", tmp_path / "clone", tmp_path / "prefix")


def test_wheel(user, source_dir):
    user.run(sys.executable, "-m", "pip", "wheel", "--no-deps", source_dir)
    (wheel,) = user.folder.glob("poisson_grid-*-py3-none-linux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"poisson/libpoisson.so", "poisson/py.typed"} <= set(archive.namelist())
    pip_install_and_use(user, wheel)


def test_pip_from_git(user, source_dir):
    pip_install_and_use(user, f"git+{source_dir.as_uri()}")
