"""`poisson verify`, and plugins that cannot be used."""

import re

import pytest

FAULTY = "tests/conformance/plugins/.libs"


def test_built_ins_are_right(run, has_gpu):
    lines = run("verify").stdout.splitlines()
    right = [line.split()[1:3] for line in lines if line.startswith("right")]
    backends = ["cpu", "cuda"] if has_gpu else ["cpu"]
    assert right == [[b, s] for b in backends for s in ("per_row", "per_entry", "tiled", "fused")]


def test_names_the_first_wrong_point(run, build_dir):
    result = run("verify", "--plugin", build_dir / FAULTY / "short_rows.so", status=1)
    assert result.stdout.startswith("WRONG")
    assert re.search(r"point \(16, \d+, \d+\) of out is \S+ and should be -?\d", result.stdout)
    assert "marked WRONG" in result.stderr


@pytest.mark.cuda_build
def test_a_plugin_that_cannot_run_is_not_called_right(run, build_dir, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = run("verify", "--plugin", build_dir / "examples/.libs/columns.so", status=1)
    assert "nothing could be checked" in result.stderr


@pytest.mark.parametrize(
    ("path", "words"),
    [
        (f"{FAULTY}/other_abi.so", "version 3, and this library has version 2; rebuild it"),
        (f"{FAULTY}/taken_name.so", 'the name "Per-Row" is taken'),
        (".libs/libpoisson.so.1", "no symbol `poisson_plugin_entry`"),
        ("config.h", "cannot load the plugin"),
        ("absent.so", "No such file"),
    ],
)
def test_refuses(run, build_dir, path, words):
    message = run("verify", "--plugin", build_dir / path, status=2).stderr
    assert str(build_dir / path) in message
    assert words in message
