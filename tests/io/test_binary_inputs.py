"""Fields that NumPy, h5py and Pillow wrote."""

import struct
import zlib

import numpy as np
import pytest

GRID = np.arange(12.0).reshape(3, 4)


def random_array(random, shape, dtype):
    if dtype.kind == "f":
        return random.standard_normal(shape).astype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    return np.frombuffer(random.bytes(np.prod(shape) * dtype.itemsize), dtype).reshape(shape)


def random_shape(random):
    return tuple(random.integers(2, 40, size=random.integers(2, 4)))


@pytest.mark.parametrize("code", [*"?bBhHiIqQefdg"])
def test_npy_of_every_type_order_and_version(convert, tmp_path, code):
    random = np.random.default_rng(ord(code))
    for byte_order, order in zip("<>", random.permutation(["C", "F"])):
        array = random_array(random, random_shape(random), np.dtype(code).newbyteorder(byte_order))
        with open(tmp_path / "a.npy", "wb") as file:
            version = (int(random.integers(1, 4)), 0)
            np.lib.format.write_array(file, np.asarray(array, order=order), version)
        assert np.array_equal(convert.read("a.npy", array.shape), array.astype(float))


def test_npy_of_many_blocks_is_the_same_in_either_order(convert, tmp_path):
    array = np.random.default_rng(1).random((5, 211, 307))
    for order in "CF":
        np.save(tmp_path / "a.npy", np.asarray(array, order=order))
        assert np.array_equal(convert.read("a.npy", array.shape), array)
    array[3, 100, 7] = array[4, 200, 0] = np.nan
    np.save(tmp_path / "a.npy", array)
    convert.refuses("a.npy", array.shape, "slice 4, row 101, column 8 .* NaN")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (GRID.astype(complex), "complex"),
        (GRID.astype(object), "not a kind of number"),
        (np.zeros((3, 4), "f4,f4"), "records"),
        (np.zeros((1, 1, 3, 4)), "4 dimensions"),
        (np.zeros((0, 4)), "empty"),
        (np.where(GRID == 6, np.inf, GRID).astype("f2"), "row 2, column 3 .* infinite"),
    ],
)
def test_npy_that_is_no_field(convert, tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    convert.refuses("a.npy", GRID.shape, cause)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda good: good[:-1], "truncated: it has 223 bytes, and its array needs 224"),
        (lambda good: good[:40], "truncated"),
        (lambda good: b"", "empty"),
        (lambda good: b"1,2\n3,4\n", "not an .npy file"),
        (lambda good: b"PK" + good, "npz"),
        (lambda good: good[:6] + b"\4" + good[7:], "version 4"),
        (lambda good: good[:6] + b"\2\0\0\0\0\x7f" + good[10:], "limit is 65535"),
        (lambda good: good.replace(b"shape", b"shade"), "header is corrupt"),
        (lambda good: good.replace(b"(3, 4)", b"(9999999999, 9999999999)"), "limit, 2\\^48"),
    ],
)
def test_damaged_npy(convert, tmp_path, damage, cause):
    path = tmp_path / "a.npy"
    np.save(path, GRID)
    path.write_bytes(damage(path.read_bytes()))
    convert.refuses("a.npy", GRID.shape, cause)


def test_paths_and_options_that_cannot_be_meant(convert, tmp_path):
    np.save(tmp_path / "a.npy", GRID)
    (tmp_path / "folder.npy").mkdir()
    convert.refuses("absent.npy", GRID.shape, "No such file")
    convert.refuses("folder.npy", GRID.shape, "a directory")
    convert.refuses("a.xlsx", GRID.shape, "extension")
    convert.refuses("a.npy", GRID.shape, "range", "range=0,1")
    convert.refuses("a.npy", GRID.shape, "dataset", "dataset=k")


@pytest.mark.parametrize("code", ["?", ">i2", "u8", "f2", ">f4", "f8"])
def test_hdf5_of_every_type(convert, needs, tmp_path, code):
    h5py = needs("hdf5", "h5py")
    random = np.random.default_rng(zlib.crc32(code.encode()))
    array = random_array(random, random_shape(random), np.dtype(code))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("model/k", data=array, compression=random.choice([None, "gzip"]))
        file["decoy"] = np.zeros_like(array)
    read = convert.read("a.h5", array.shape, "dataset=/model/k")
    assert np.array_equal(read, array.astype(float))


def test_hdf5_finds_the_only_array_and_lists_several(convert, needs, tmp_path):
    h5py = needs("hdf5", "h5py")
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        file["x"], file["model/k"] = GRID[0], GRID
    assert np.array_equal(convert.read("a.h5", GRID.shape), GRID)
    with h5py.File(path, "a") as file:
        file["z"] = GRID * 1j
    convert.refuses("a.h5", GRID.shape, "say which .* /model/k, /z")
    convert.refuses("a.h5", GRID.shape, 'no dataset "model".* /model/k', "dataset=model")
    convert.refuses("a.h5", GRID.shape, "no real numbers", "dataset=z")
    path.write_bytes(path.read_bytes()[:-10])
    convert.refuses("a.h5", GRID.shape, "is truncated")
    path.write_text("1 2 3")
    convert.refuses("a.h5", GRID.shape, "not an HDF5 file")


@pytest.mark.parametrize("swmr", [False, True])
def test_hdf5_that_another_process_is_writing(convert, needs, tmp_path, swmr):
    h5py = needs("hdf5", "h5py")
    with h5py.File(tmp_path / "a.h5", "w", libver="v110" if swmr else None) as file:
        file["u"] = GRID
        file.flush()
        if swmr:
            file.swmr_mode = True
        convert.refuses("a.h5", GRID.shape, "open for writing")
    with h5py.File(tmp_path / "a.h5", "r"):
        assert np.array_equal(convert.read("a.h5", GRID.shape), GRID)


def save_virtual(h5py, path, source):
    layout = h5py.VirtualLayout(GRID.shape, "f8")
    layout[:] = h5py.VirtualSource(source, "u", GRID.shape)[:3, :4]
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("u", layout)


@pytest.mark.parametrize("kind", ["relative", "moved", "nested", "link"])
def test_hdf5_whose_values_lie_in_another_file(convert, needs, tmp_path, kind):
    h5py = needs("hdf5", "h5py")
    folder = tmp_path / "data"
    folder.mkdir()
    with h5py.File(folder / "k.h5", "w") as file:
        file["u"] = GRID
    save_virtual(h5py, folder / "between.h5", "k.h5")
    if kind == "link":
        with h5py.File(folder / "a.h5", "w") as file:
            file["u"], file["decoy"] = h5py.ExternalLink("k.h5", "u"), 0 * GRID
    else:
        source = {"relative": "k.h5", "moved": str(tmp_path / "gone/k.h5"), "nested": "between.h5"}
        save_virtual(h5py, folder / "a.h5", source[kind])
    assert np.array_equal(convert.read("data/a.h5", GRID.shape), GRID)
    with h5py.File(folder / "k.h5", "a") as file:
        convert.refuses("data/a.h5", GRID.shape, "open for writing|being written")
        del file["u"]
    convert.refuses("data/a.h5", GRID.shape, "missing")
    if kind != "link":
        with h5py.File(folder / "k.h5", "w") as file:
            file.create_dataset("u", data=GRID[:2], chunks=(1, 4))
        convert.refuses("data/a.h5", GRID.shape, "another size")
    (folder / "k.h5").unlink()
    convert.refuses("data/a.h5", GRID.shape, "missing")


def test_hdf5_that_is_its_own_source(convert, needs, tmp_path):
    save_virtual(needs("hdf5", "h5py"), tmp_path / "a.h5", ".")
    convert.refuses("a.h5", GRID.shape, "nest more than")


def test_hdf5_with_external_storage(convert, needs, tmp_path):
    h5py = needs("hdf5", "h5py")
    raw = tmp_path / "values.raw"
    raw.write_bytes(bytes(16) + GRID.tobytes())
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("u", GRID.shape, "f8", external=[(raw.name, 16, h5py.h5f.UNLIMITED)])
    assert np.array_equal(convert.read("a.h5", GRID.shape), GRID)
    raw.write_bytes(raw.read_bytes()[:-8])
    convert.refuses("a.h5", GRID.shape, "values.raw, which is missing or truncated")


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_png_levels_map_to_the_range_with_the_top_at_the_largest_y(convert, needs, tmp_path, mode):
    image = needs("png", "PIL.Image")
    white = {"1": 1, "I;16": 65535}.get(mode, 255)
    levels = np.random.default_rng(white).integers(0, white + 1, (7, 13))
    levels[0, :2] = 0, white
    picture = image.fromarray(levels.astype({1: "?", 255: "u1", 65535: "u2"}[white]))
    (picture.convert(mode) if white == 255 else picture).save(tmp_path / "a.png")
    read = convert.read("a.png", levels.shape, "range=0.7,-0.1")
    np.testing.assert_allclose(read, 0.7 - 0.8 * levels[::-1] / white, rtol=0, atol=1e-15)
    assert list(read[-1, :2]) == [0.7, -0.1]


def test_png_colours_count_by_brightness_and_lie_on_white(convert, needs, tmp_path):
    image = needs("png", "PIL.Image")
    pixels = [[(255, 0, 0, 255), (0, 0, 255, 255)], [(0, 0, 0, 0), (0, 0, 0, 51)]]
    image.fromarray(np.array(pixels, "u1")).save(tmp_path / "a.png")
    np.testing.assert_allclose(convert.read("a.png", (2, 2)), [[1, 0.8], [0.299, 0.114]], atol=1e-5)


def grey_png(width, height, interlaced, data):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, [header, b"IDAT" + zlib.compress(data), b"IEND"])
    )


@pytest.mark.parametrize("shape", [(3, 3), (19, 21)])
def test_interlaced_png(convert, needs, tmp_path, shape):
    needs("png", "zlib")
    a = np.random.default_rng(0).integers(0, 256, shape, "u1")
    passes = [a[::8, ::8], a[::8, 4::8], a[4::8, ::4], a[::4, 2::4], a[2::4, ::2], a[::2, 1::2]]
    rows = [b"\0" + row.tobytes() for part in [*passes, a[1::2]] for row in part if row.size]
    (tmp_path / "a.png").write_bytes(grey_png(shape[1], shape[0], 1, b"".join(rows)))
    assert np.array_equal(convert.read("a.png", shape), a[::-1] / 255)


def test_bad_png(convert, needs, tmp_path):
    needs("png", "zlib")
    good = grey_png(2, 2, 0, bytes(6))
    for data, cause in [
        (good[:-20], "truncated"),
        (good[:45] + b"?" + good[46:], "not a readable PNG"),
        (b"\xff\xd8\xff\xe0 a JPEG", "not a readable PNG"),
        (grey_png(40000, 40000, 0, b""), "40000 x 40000 pixels, and the limit"),
    ]:
        (tmp_path / "a.png").write_bytes(data)
        convert.refuses("a.png", (2, 2), cause)
