"""What was written against earlier releases still works. Each folder here belongs to one release.

If a test fails, mend the product: a release's files are never edited.
"""

import hashlib
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/SHA256SUMS"))
PROBLEMS = sorted(str(path.relative_to(HERE)) for path in HERE.glob("*/*.cfg"))
each_release = pytest.mark.parametrize("release", RELEASES)


def output_of(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def test_the_files_are_as_released():
    assert "1.0" in RELEASES
    for release in RELEASES:
        for line in (HERE / release / "SHA256SUMS").read_text().splitlines():
            checksum, name = line.split()
            content = (HERE / release / name).read_bytes()
            assert hashlib.sha256(content).hexdigest() == checksum, f"{release}/{name} was edited"


@each_release
def test_every_symbol_is_still_exported(release, build_dir):
    listing = output_of("nm", "--dynamic", "--defined-only", build_dir / ".libs/libpoisson.so.1")
    exported = set(listing.replace("@@", "@").split())
    assert set((HERE / release / "symbols.txt").read_text().split()) <= exported


@each_release
def test_client(release, build_dir, backend):
    assert output_of(build_dir / "tests/compat" / release / "client", backend) == "all is well\n"


@each_release
def test_script(release, backend):
    python = HERE.parent / "support/python"
    assert output_of(python, HERE / release / "script.py", backend) == "all is well\n"


@each_release
@pytest.mark.parametrize("problem", ["sides.cfg", "heating.cfg"])
def test_plugin(release, problem, build_dir, solve, tmp_path):
    plugin = build_dir / "tests/compat" / release / ".libs/plugin.so"
    common = [HERE / "1.0" / problem, "kernel.backend=cpu", "--plugin", plugin]
    for strategy in ("backwards", "per_entry"):
        report = solve(*common, f"kernel.strategy={strategy}", "--output", f"{strategy}.npy")
        assert report["strategy"] == strategy
    assert (tmp_path / "backwards.npy").read_bytes() == (tmp_path / "per_entry.npy").read_bytes()


@pytest.mark.parametrize("problem", PROBLEMS)
def test_problem(problem, solve):
    """Each has a solution that the grid holds exactly."""
    report = solve(HERE / problem)
    assert report["error"]["max"] < 1e-8
    assert set((HERE / problem).with_name("report.txt").read_text().split()) <= set(report)
