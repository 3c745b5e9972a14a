"""Tables and lists of points, as people and spreadsheets save them."""

import numpy as np
import pytest

GRID = np.array([[1.5, -2, 0.001], [4, 5.25, 600]])


@pytest.mark.parametrize(
    "text",
    [
        "```csv\n1.5, -2, 0.001\n4, 5.25, 600\n```",
        "sep=;\r\n1,5;-2;0,001;\r\n;;;\r\n4;5,25;600;\r\n\x1a",
        "Conductivity, run 3, 2031\n\nleft,middle,right\n1.5,-2,1e-3\n4,5.25,600\n",
        '"1,5","-2","0,001"\r"4","5,25","600"\r',
        "% made by hand\n  1.5   -2  1.0D-3  # first\n// second\n  +4.  5.25 .6d+3\n",
        "1,5 \u22122 0,001\n4\u00a05,25\t600\t\n",
        ";;;\n;1,5;-2;0,001\n;4;5,25;600\n",
        "\tx\ty\tz\n\t1.5\t-2\t0.001\n\t4\t5.25\t600\n",
        ",0,1,2\n0,1.5,-2,0.001\n1,4,5.25,600\n",
        '"","V1","V2","V3"\n"a",1.5,-2,0.001\n"b",4,5.25,600\n',
    ],
)
def test_table_as_people_save_it(convert, tmp_path, text):
    (tmp_path / "a.CSV").write_bytes(text.encode())
    assert np.array_equal(convert.read("a.CSV", GRID.shape), GRID)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,5\n", ":2: row 2, column 3: .*ragged"),
        ("k\n1,2\n4,5,6\n", ":2: row 1, column 3: .*ragged"),
        ("1,2,3\n4,5,6,7\n", ":2: row 2, column 4: .*ragged"),
        ("1,2,3\n\n4,,6\n", ":3: row 2, column 2: the cell is empty"),
        (",2,3\n4,5,6\n", ":1: row 1, column 1: the cell is empty"),
        ("1,2,3\n4,5,\n", ":2: row 2, column 3: the cell is empty"),
        ("1\t\t3\n4\t5\t6\n", ":1: row 1, column 2: the cell is empty"),
        ("1,NaN,3\n4,5,6\n", ":1: row 1, column 2: .*NaN"),
        ("1,2,3\n4,5,1e999\n", "row 2, column 3.*not a finite number"),
        ("about 1\t2\t3\n4\t5\t6\n", ':1: row 1, column 1: "about 1" is not a number'),
        (",1,2,3\n,4,5,6\n7,8,9\n", ":3: row 3, column 1: .*left of the table"),
        ("1,2,x\n4,5,6\n", ':1: row 1, column 3: "x" is not a number'),
        ("1,2,3\n#DIV/0!,5,6\n", ':2: row 2, column 1: "#DIV/0!" is not a number'),
        ("1,2,3\n4,5\x00,6\n", ":2: row 2, column 2: .* is not a number"),
        ("1;2;3\n4;1.234,5;6\n", ":2: row 2, column 2: .*thousands"),
        ("1;2,5;3\n4;1.234;6\n", '"2,5" has a comma, but "1.234" on line 2 has a point'),
        ("1\t2,500\t3\n4\t5\t6\n", '"2,500" could mark decimals or thousands'),
        ("950;1.200;2.500\n4;5;6\n", ':1: the point in "1.200" could mark decimals or thousands'),
        ("1;2;3\n1,250;2,500;999\n", ':2: the comma in "1,250" could mark decimals or thousands'),
        ("950\t1.200\t2.500\n4\t5\t6\n", '"1.200" could mark decimals or thousands'),
        ('"1,250",2,3\n4,5,6\n', '"1,250" could mark decimals or thousands'),
        ("950\t1 200\t2 500\n4\t5\t6\n", ':1: row 1, column 2: "1 200" .*thousands'),
        (
            "run 3\n1.5\n2\n3\n4\n5\n6\n",
            ':2: found 1 number in "1.5", and expected 3 numbers a line',
        ),
        ("a,1,2,3\nb,4,5,6\n", ':1: found 3 numbers and some text in "a,1,2,3", and expected 3'),
        ("0,1,2\n1,2,3\n4,5,6\n", ":1: .*is a heading"),
        ("no numbers\nhere\n", "no row of numbers"),
        pytest.param("title\n" * 20000, "first 10000 lines", id="endless title"),
        pytest.param("1," * (1 << 20), "longer than the limit", id="endless line"),
        ("PK\3\4", "export it as CSV"),
    ],
)
def test_bad_table(convert, tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    convert.refuses("a.csv", GRID.shape, cause)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("0.125;1.200", [0.125, 1.2]),
        ("1,2500;2,500", [1.25, 2.5]),
        ("950,1.200", [950, 1.2]),
        ("950.000\t1.200", [950, 1.2]),
        ("950 1.125", [950, 1.125]),
    ],
)
def test_marks_that_are_surely_decimal(convert, tmp_path, text, row):
    (tmp_path / "a.txt").write_text(f"{text}\n{text}\n")
    assert np.array_equal(convert.read("a.txt", (2, 2)), [row, row])


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (b"W\xe4rme\n1,2,3 # \xff\n4,\x965,6\n", 3),
        (b"1\xa02\xa03\n", 1),
        ("1,2,3".encode("utf-16-le"), 1),
        ("\ufeff1,2,3\n4,5,6".encode("utf-16-le") + b"\x00\xd8", 2),
    ],
)
def test_stray_bytes_among_the_numbers(convert, tmp_path, data, line):
    (tmp_path / "a.csv").write_bytes(data)
    convert.refuses("a.csv", GRID.shape, f":{line}: .*save the file as UTF-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_lines_and_characters_that_straddle_blocks(convert, tmp_path, encoding):
    rows = 70000  # Of an odd length, so that a block ends at each place in a line.
    text = "\u22121,2 #\U0001f525\U0001f525 \r\n" * rows
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert np.array_equal(convert.read("a.csv", (rows, 2)), [[-1, 2]] * rows)
    (tmp_path / "a.csv").write_bytes((text + "1,x").encode(encoding))
    convert.refuses("a.csv", (rows + 1, 2), f":{rows + 1}: row {rows + 1}, column 2")


def as_saved(random, rows):
    """Rows of numbers, already text, in a random dialect."""
    separator = random.choice([",", ", ", ";", "\t", " ", "   "])
    quote = random.choice(["", '"'])
    mark = random.choice([".", ","]) if quote or "," not in separator else "."
    exponent = random.choice([*"eEdD"])
    ending = random.choice(["", separator, " # remark"])
    lines = list(random.choice(["W\u00e4rme 2", "# 1 2 3", ""], random.integers(0, 3)))
    for row in rows:
        cells = (quote + cell.replace(".", mark).replace("e", exponent) + quote for cell in row)
        lines.append(separator.join(cells) + ending)
        if random.random() < 0.1:
            lines.append(random.choice(["", separator * 3, "# 4 5 6"]))
    encoding = random.choice(["utf-8", "utf-8-sig", "utf-16-be", "utf-16-le", "utf-32", "latin-1"])
    order_mark = "\ufeff" if "16" in encoding else ""
    return (order_mark + random.choice(["\n", "\r\n", "\r"]).join(lines)).encode(encoding)


def random_field(random):
    shape = tuple(random.integers(2, 12, size=random.integers(2, 4)))
    return random.standard_normal(shape) * 10.0 ** random.integers(-30, 30, shape)


@pytest.mark.parametrize("seed", range(20))
def test_table_in_a_random_dialect(convert, tmp_path, seed):
    random = np.random.default_rng(seed)
    field = random_field(random)
    rows = [map(repr, row) for row in field.reshape(-1, field.shape[-1]).tolist()]
    (tmp_path / "a.txt").write_bytes(as_saved(random, rows))
    assert np.array_equal(convert.read("a.txt", field.shape), field)


@pytest.mark.parametrize("seed", range(12))
def test_points_in_a_random_dialect_and_order(convert, tmp_path, seed):
    random = np.random.default_rng(seed)
    field = random_field(random)
    rows = [
        [*(str(i + seed % 2) for i in reversed(index)), repr(float(value))]
        for index, value in np.ndenumerate(field)
    ]
    if seed % 3:
        random.shuffle(rows)
    (tmp_path / "a.dat").write_bytes(as_saved(random, rows))
    assert np.array_equal(convert.read("a.dat", field.shape), field)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0 1\n1 0 2\n1 1 4\n", "i = 0, j = 1 is missing"),
        ("0 0 1\n1 0 2\n1 0 3\n1 1 4\n", ":3: .*given twice"),
        ("0 0 1\n0.5 0 2\n", ":2: row 2, column 1: 0.5 is no index"),
        ("0 0 1\n1 0\n", ':2: .*should be "i j value"'),
        ("0 0 1\n1 0 nan\n", ":2: row 2, column 3: .*not a finite number"),
        ("0 0 1\n99999 99999 2\n", "points are missing"),
    ],
)
def test_bad_points(convert, tmp_path, text, cause):
    (tmp_path / "a.dat").write_text(text)
    convert.refuses("a.dat", (2, 2), cause)


@pytest.mark.parametrize("shape", [(3, 70000), (7, 130, 90)])
def test_what_we_write_reads_back_as_the_same_bits(convert, features, tmp_path, shape):
    random = np.random.default_rng(5)
    field = random.standard_normal(shape)
    extremes = np.frombuffer(random.bytes(8 * 5000), float)
    field.flat[:5003] = [-0.0, 5e-324, np.finfo(float).max, *np.nan_to_num(extremes)]
    np.save(tmp_path / "a.npy", field)
    names = ["b.npy", "b.csv", "b.tsv", "b.txt", "b.dat"] + ["b.h5"] * ("hdf5" in features)
    convert.run(shape, "a.npy", *names)
    for name in names:
        assert convert.read(name, shape).tobytes() == field.tobytes(), name
