"""The library's numbers keep their decimal point, whatever locale the host program has chosen."""

import re

CALL = re.compile(r"(?<!\w)v?(?:s|sn|f|as|d)printf\((?:\"(?:\\.|[^\"\\])*\"|[^\";])*;")
FLOATING = re.compile(r"%[-+ #0-9.*]*[lL]?[efgEFG]")


def test_no_source_prints_a_fraction_in_the_hosts_locale(source_dir):
    assert FLOATING.search(CALL.search('snprintf(text, size, "a; b"\n " %.3g", x);')[0])
    faults = [
        f"{path.relative_to(source_dir)}: {call}"
        for folder in ("src", "kernels")
        for path in (source_dir / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh") and path.parent.name != "cli"
        for call in CALL.findall(path.read_text())
        if FLOATING.search(call) or (call.startswith("vsnprintf") and path.stem != "c_locale")
    ]
    assert not faults, "use c_snprintf, c_vsnprintf or number_phrase:\n" + "\n".join(faults)
