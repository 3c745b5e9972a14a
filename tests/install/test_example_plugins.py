"""The example plugins, built from an installed product with the commands in their own comments."""

import json
import os
import re
import shutil

import pytest
from outsider import MIDDLE
from test_install import install


@pytest.fixture(scope="module")
def author(build_dir, tmp_path_factory):
    return install(build_dir, tmp_path_factory.mktemp("plugins"))


def build(author, name):
    source = next(author.root.rglob(f"examples/{name}"))
    shutil.copyfile(source, author.folder / name)
    command = re.search(r"^ \* {5}((?:.*\\\n)*.*)", source.read_text(), re.MULTILINE)[1]
    author.run("sh", "-c", command.replace("\\\n *", ""))


def test_the_cpu_example_solves(author):
    build(author, "strips.c")
    options = ["--set", "kernel.strategy=strips", "--set", "kernel.backend=cpu", "--json"]
    report = json.loads(
        author.run(author.command, "problem.cfg", "--plugin", "strips.so", *options)
    )
    assert report["strategy"] == "strips"
    assert report["probes"][0] == MIDDLE


@pytest.mark.cuda_build
def test_the_cuda_example_loads(author):
    toolkit = os.path.dirname(os.environ.get("NVCC", ""))
    author.environment["PATH"] += os.pathsep + toolkit
    build(author, "columns.cu")
    listing = author.run(author.command, "strategies", "--plugin", "columns.so")
    assert re.search(r"^columns +cuda", listing, re.MULTILINE)
