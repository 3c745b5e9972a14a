"""Prints doc/api.md, the reference that is made from the public headers' own comments.

Run `python3 doc/make_api.py > doc/api.md` after changing a header.
"""

import re
from pathlib import Path

HEADERS = Path(__file__).resolve().parent.parent / "src" / "include"
PREFACE = """# C API

<!-- Made by doc/make_api.py from the headers. Edit those, not this page. -->

Compile and link with `pkg-config --cflags --libs poisson`. The headers compile as C99 and as C++.
[examples/solve.c](../examples/solve.c) is a whole program, and
[examples/projection.cu](../examples/projection.cu) is a pressure projection loop on device arrays.
"""


def prose(comment):
    """The text of a comment, with the names of headers set as code."""
    inner = re.sub(r"^/\*+ ?|\s*\*/$", "", comment)
    return re.sub(r"<\w+\.h>", r"`\g<0>`", re.sub(r"(?m)^ \* ?", "", inner))


def declaration(text):
    """The declaration that starts the text. A function or a macro loses its body."""
    if text.startswith("#define"):
        return text.split("\n")[0].rstrip(" \\")
    depth = 0
    for token in re.finditer(r"/\*.*?\*/|[{};]", text, re.DOTALL):
        before = text[: token.start()].rstrip()
        if (token[0] == ";" and depth == 0) or (token[0] == "{" and before.endswith(")")):
            return before + ";"
        depth += {"{": 1, "}": -1}.get(token[0], 0)
    raise ValueError(f"no declaration at {text[:60]!r}")


def name(code):
    """What a declaration declares; nothing for an unnamed enum."""
    bare = re.sub(r"POISSON_TYPED\((\w+)\)", r"\1", re.sub(r"\{.*\}", "", code, flags=re.DOTALL))
    found = re.search(r"#define (\w+)|\(\*(\w+)\)\(|(\w+)\(|(\w+);", bare)
    return found[found.lastindex] if found else None


def entries(text):
    for comment in re.finditer(r"(?ms)^/\*(\*| ##) (.*?)\s*\*/\n", text):
        if comment[1] == " ##":
            yield f"### {comment[2]}\n"
            continue
        code = declaration(text[comment.end() :])
        if name(code):
            yield f"#### `{name(code)}`\n"
        yield f"```c\n{code}\n```\n\n{prose(comment[0].rstrip())}\n"


def page():
    parts = [PREFACE]
    for header in sorted(HEADERS.glob("*.h"), key=lambda path: path.stem):
        text = header.read_text()
        parts += [f"## `<{header.name}>`\n", prose(text[: text.index("*/") + 2]) + "\n"]
        parts += entries(text)
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
