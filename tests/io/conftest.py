"""Fixtures for the tests of files."""

import re
import subprocess

import numpy as np
import pytest


class Converter:
    """Drives the readers and writers through tests/io/convert, in the test's directory."""

    def __init__(self, program, directory):
        self.program = program
        self.directory = directory

    def run(self, shape, *arguments, status=0):
        size = ",".join(map(str, reversed(shape)))
        command = [self.program, size, *arguments]
        options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 60}
        result = subprocess.run(command, cwd=self.directory, check=False, **options)
        assert result.returncode == status, result.stderr
        assert status or not result.stderr
        return result.stderr

    def read(self, name, shape, *options):
        self.run(shape, name, *options, "as-read.npy")
        return np.load(self.directory / "as-read.npy")

    def refuses(self, name, shape, pattern, *options):
        message = self.run(shape, name, *options, status=2)
        assert message.startswith(name) and message.count("\n") == 1, message
        assert re.search(pattern, message), message


@pytest.fixture
def convert(build_dir, tmp_path):
    return Converter(build_dir / "tests/io/convert", tmp_path)


@pytest.fixture
def needs(features):
    """Skips the test unless the build has a feature, and returns the module that checks it."""

    def require(feature, module):
        if feature not in features:
            pytest.skip(f"built without {feature}")
        return pytest.importorskip(module)

    return require
