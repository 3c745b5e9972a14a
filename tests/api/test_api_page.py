"""doc/api.md says what the headers say."""

import re
import subprocess
import sys


def test_the_page_is_current(source_dir):
    made = subprocess.check_output([sys.executable, source_dir / "doc/make_api.py"], text=True)
    assert (source_dir / "doc/api.md").read_text() == made, "python3 doc/make_api.py > doc/api.md"


def test_every_function_has_an_entry(source_dir):
    page = (source_dir / "doc/api.md").read_text()
    for header in (source_dir / "src/include").glob("*.h"):
        for name in re.findall(r"(?m)^(?!typedef)\w[\w *]*\b(poisson_\w+)\(", header.read_text()):
            assert f"#### `{name}`" in page
