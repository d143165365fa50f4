"""The inputs of the rechunk benchmarks, and the loop that a user of h5py would write.

    rechunk.py make FILE SHAPE CHUNK FILTERED [KIND]  /d, in netCDF if the name ends in .nc
    rechunk.py real FILE SOURCE BYTES                 /d from real values; prints a new chunk for it
    rechunk.py loop FILE NEW CHUNK                    copies /d in slabs of whole new chunks
"""
import sys
from pathlib import Path
from typing import Any, Callable

import h5py
import netCDF4
import numpy as np

GZIP_LEVEL = 4


def extents(text: str) -> tuple[int, ...]:
    return tuple(int(word) for word in text.split(","))


def noisy(places: list[Any], shape: tuple[int, ...], random: Any) -> Any:
    """Waves and noise, which compress about as a climate model's temperatures do."""
    waves = sum(np.sin(place * 7 / size).astype("f4") for place, size in zip(places, shape))
    return 280 + 10 * waves + random.standard_normal(waves.shape, dtype="f4")


def smooth(places: list[Any], _shape: tuple[int, ...], _random: Any) -> Any:
    """Travelling waves at full precision, with no noise."""
    t, y, x = places
    return 280 + 10 * np.sin(y / 26 + np.sin(x / 51 + t / 50)) + 5 * np.cos(x / 20 + y / 31 - t / 9)


def counts(places: list[Any], _shape: tuple[int, ...], random: Any) -> Any:
    """A detector's counts of a beam over a weak background."""
    t, y, x = places
    return random.poisson(3 + 20 * np.exp(-(y * y + x * x) / 3000), (t.size, y.size, x.size))


KINDS = {"noisy": (noisy, "f4"), "smooth": (smooth, "f4"), "counts": (counts, "u2")}


def fill(dataset: Any, chunk: tuple[int, ...], values: Callable[..., Any]) -> None:
    shape = dataset.shape
    row = int(np.prod(shape[1:]))
    steps = chunk[0] * max(min(2**22 // (row * chunk[0]), 20000 * int(np.prod(chunk[1:])) // row), 1)
    random = np.random.default_rng(1)
    for first in range(0, shape[0], steps):
        places = list(np.indices((min(steps, shape[0] - first), *shape[1:]), sparse=True))
        places[0] = places[0] + first
        slab = values(places, shape, random)
        dataset[first:first + len(slab)] = slab


def variable(file: Any, dtype: Any, shape: tuple[int, ...], chunk: tuple[int, ...], filtered: bool) -> Any:
    axes = [file.createDimension(f"axis{a}", size).name for a, size in enumerate(shape)]
    return file.createVariable("d", dtype, axes, zlib=filtered, complevel=GZIP_LEVEL, chunksizes=chunk)


def make(path: str, shape_text: str, chunk_text: str, filtered: str, kind: str = "noisy") -> None:
    shape, chunk = extents(shape_text), extents(chunk_text)
    values, dtype = KINDS[kind]
    level = GZIP_LEVEL if filtered == "true" else None
    if not path.endswith(".nc"):
        with h5py.File(path, "w") as file:
            dataset = file.create_dataset("d", shape, dtype, chunks=chunk, shuffle=bool(level), compression=level)
            fill(dataset, chunk, values)
        return
    with netCDF4.Dataset(path, "w") as file:
        fill(variable(file, dtype, shape, chunk, bool(level)), chunk, values)


def largest_array(source: Path) -> Any:
    """Returns the grid of a GTX file, or the largest dataset of numbers in an HDF5 file."""
    if source.suffix == ".gtx":
        rows, columns = np.fromfile(source, ">i4", count=2, offset=32)
        return np.fromfile(source, ">f4", offset=40).reshape(rows, columns)
    found = []

    def consider(_name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.dtype.kind in "iuf" and item.ndim > 1:
            found.append(item)

    h5py.File(source).visititems(consider)
    if not found:
        sys.exit(f"{source} has no HDF5 dataset of numbers with several axes")
    return max(found, key=lambda dataset: dataset.nbytes)


def real(path: str, source: str, bytes_text: str) -> None:
    """Repeats a real array downwards, in chunks of rows. The new chunks are columns, and none holds a value twice."""
    dataset = largest_array(Path(source))
    size = int(bytes_text)
    values = dataset[:max(size * len(dataset) // dataset.nbytes, 1)]
    values = values.reshape(-1, values.shape[-1]).astype(values.dtype.newbyteorder("="))
    rows, columns = values.shape
    copies = max(round(size / values.nbytes), 1)
    chunk = (min(max(2**18 // values[0].nbytes, 1), rows), columns)
    with netCDF4.Dataset(path, "w") as file:
        variable(file, values.dtype, (copies * rows, columns), chunk, True)[:] = np.tile(values, (copies, 1))
    height = min(rows, 4096)
    width = min(max(2**17 // (height * values.itemsize), 1), columns)
    print(f"{height},{width}")


def loop(path: str, new_path: str, chunk_text: str) -> None:
    chunk = extents(chunk_text)
    with h5py.File(path) as old, h5py.File(new_path, "w") as new:
        source = old["d"]
        target = new.create_dataset("d", source.shape, source.dtype, chunks=chunk, shuffle=True, compression=GZIP_LEVEL)
        for first in range(0, len(source), chunk[0]):
            target[first:first + chunk[0]] = source[first:first + chunk[0]]


COMMANDS: dict[str, Callable[..., None]] = {"make": make, "real": real, "loop": loop}
COMMANDS[sys.argv[1]](*sys.argv[2:])
