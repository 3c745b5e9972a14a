"""The .cfg text that the README and the manual show is solved, and the report keeps its names."""

import re
import shlex
import textwrap
from pathlib import Path

import numpy as np
import pytest

SOURCE = Path(__file__).resolve().parents[2]
GROUP = r" {4}(parameters|tables|grid|equation|boundary|regions|solver|kernel|time|output) = [{(]"
SNIPPETS = {
    f"{page.name}-{number}": textwrap.dedent(block[0])
    for page in [SOURCE / "README.md", *sorted((SOURCE / "doc").glob("*.md"))]
    for number, block in enumerate(re.finditer(rf"(?m)^{GROUP}.*\n( {{4}}.*\n)*", page.read_text()))
}
REPORT = """status iterations norm residual method precision size ranks strategy backend device
    block depth threads seconds glups error inflow source probes time removed_mean"""


def write_input(path, dataset):
    values = np.ones((17, 17))
    values[6:9, 6:9] = 0.5
    if path.suffix == ".png":
        pytest.importorskip("PIL.Image").fromarray(np.uint8(255 * (values < 1))).save(path)
    elif path.suffix == ".h5":
        with pytest.importorskip("h5py").File(path, "w") as file:
            file[dataset or "u"] = values
    elif path.suffix == ".npy":
        np.save(path, values)
    else:
        np.savetxt(path, values, delimiter=",")


def test_the_pages_have_snippets():
    assert {"README.md-0", "configuration.md-0", "files.md-0"} <= set(SNIPPETS)


@pytest.mark.parametrize("name", SNIPPETS)
def test_a_snippet_solves(solve, features, tmp_path, name):
    """One that shows only some groups gets a grid, the files that it names, and time steps."""
    text = SNIPPETS[name]
    if re.search(r'\.(h5|png)"', text) and not {"hdf5", "png", "cairo"} <= features:
        pytest.skip("this build lacks a file format")
    for file in re.findall(r'name = "\w+"; file = "(.*?)"', text):
        np.savetxt(tmp_path / file, [[0, 1], [1, 2]], delimiter=",")
    for file, dataset in re.findall(r'\bfile = "(.*?)";(?: dataset = "(.*?)")?', text):
        if not (tmp_path / file).exists():
            write_input(tmp_path / file, dataset)
    rest = [] if "size = " in text else ["grid.size=[17,17]"]
    if re.search(r'"[^"\n]*\bt\b[^"\n]*"', text) and "time = " not in text:
        rest.append("time.steps=3")
    assert solve(text, *rest)["status"] in ("converged", "completed")


def test_the_readme_shows_what_its_command_prints(run, backend, features, tmp_path):
    if "cairo" not in features:
        pytest.skip("this build cannot draw")
    line, shown = re.search(
        r"(?s)```console\n\$ (.*?)\n(.*?)```", (SOURCE / "README.md").read_text()
    ).groups()
    (tmp_path / "config").symlink_to(SOURCE / "config")
    printed = run(*shlex.split(line)[1:], "--set", f"kernel.backend={backend}").stdout
    assert re.search(r"probes .*", shown)[0] in printed


def test_the_report_keeps_its_names(solve):
    report = solve('grid = { size = [5, 5]; }; equation = { exact = "x"; }; boundary = {all="x";};')
    assert set(REPORT.split()) <= set(report)
