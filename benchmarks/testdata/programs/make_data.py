"""Writes the input of one program into the current folder: make_data.py NAME."""
import datetime
import sys
from typing import Callable

import h5py
import netCDF4
import numpy as np
from numpy.typing import NDArray

RANDOM = np.random.default_rng(0)


def field(*shape: int, noise: float) -> NDArray[np.float32]:
    """Returns a wave along each axis, with noise of the given standard deviation."""
    values = RANDOM.standard_normal(shape, dtype=np.float32)
    values *= noise
    for axis, size in zip(np.indices(shape, sparse=True), shape):
        values += np.sin(axis * 7 / size).astype("f4")
    return values


def write_temperature(path: str, first_day: int, shape: tuple[int, int, int], chunk: tuple[int, int, int]) -> None:
    days, rows, columns = shape
    axes = {
        "time": (first_day + np.arange(days), "days since 2001-01-01"),
        "lat": ((np.arange(rows) + 0.5) * 180 / rows - 90, "degrees_north"),
        "lon": (np.arange(columns) * 360 / columns, "degrees_east"),
    }
    with netCDF4.Dataset(path, "w") as f:
        for name, (values, units) in axes.items():
            f.createDimension(name, len(values))
            coordinate = f.createVariable(name, "f8", (name,))
            coordinate.units = units
            coordinate[:] = values
        tas = f.createVariable("tas", "f4", tuple(axes), zlib=True, complevel=2, chunksizes=chunk)
        tas.units = "K"
        tas[:] = 285 + np.round(field(*shape, noise=0.03) * 128) / 16


def dask() -> None:
    for year in range(3):
        write_temperature(f"tas-{2001 + year}.nc", 365 * year, (365, 90, 180), (1, 90, 180))


def cdo() -> None:
    write_temperature("series.nc", 0, (730, 180, 360), (730, 10, 10))


def gdal() -> None:
    rows, columns = 8000, 14000
    with netCDF4.Dataset("terrain.nc", "w") as f:
        f.Conventions = "CF-1.8"
        for name, size, units in ("lat", rows, "degrees_north"), ("lon", columns, "degrees_east"):
            f.createDimension(name, size)
            coordinate = f.createVariable(name, "f8", (name,))
            coordinate.units = units
            coordinate[:] = np.arange(size) / 1000
        height = f.createVariable("height", "i2", ("lat", "lon"), zlib=True, complevel=2, chunksizes=(20, columns))
        height[:] = (field(rows, columns, noise=0.002) * 400).astype("i2")


def anndata() -> None:
    import anndata
    import scipy.sparse

    cells, genes, per_cell = 30_000, 20_000, 600
    columns = RANDOM.integers(1, genes // per_cell, (cells, per_cell), dtype="i4").cumsum(axis=1, dtype="i4")
    counts = (1 + RANDOM.poisson(0.7, columns.size)).astype("f4")
    starts = np.arange(cells + 1, dtype="i4") * per_cell
    matrix = scipy.sparse.csr_matrix((counts, columns.ravel(), starts), shape=(cells, genes))
    anndata.AnnData(matrix).write_h5ad("counts.h5ad", compression="gzip", compression_opts=1)


def pandas() -> None:
    import pandas

    rows = 1_000_000
    trades = pandas.DataFrame({
        "symbol": RANDOM.integers(0, 300, rows),
        "price": (100 + RANDOM.normal(0, 0.02, rows).cumsum()).round(2),
        "volume": 100 * RANDOM.integers(1, 50, rows),
        "venue": RANDOM.integers(0, 8, rows),
    })
    trades.to_hdf("trades.h5", key="trades", format="table", data_columns=["symbol"], complib="zlib", complevel=5)


def torch() -> None:
    images = (128 + 30 * field(4000, 96, 96, noise=0.05)).astype("u1")
    with h5py.File("images.h5", "w") as f:
        f.create_dataset("images", data=images, chunks=True, compression="gzip")
        f["labels"] = RANDOM.integers(0, 10, len(images))


def pynwb() -> None:
    import pynwb

    start = datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc)
    recording = pynwb.NWBFile(session_description="benchmark", identifier="1", session_start_time=start)
    samples = (50 * field(750_000, 32, noise=0.1)).astype("i2")
    data = pynwb.H5DataIO(samples, chunks=(10_000, 32), compression="gzip")
    recording.add_acquisition(pynwb.TimeSeries(name="voltage", data=data, unit="uV", rate=25_000.0))
    with pynwb.NWBHDF5IO("recording.nwb", "w") as io:
        io.write(recording)


def patches() -> None:
    image = field(2048, 2048, noise=0.1).round(3)
    with h5py.File("mosaic.h5", "w") as f:
        f.create_dataset("image", data=image, chunks=(256, 256), compression="gzip")


MAKERS: dict[str, Callable[[], None]] = {
    "dask": dask, "gdal": gdal, "cdo": cdo, "anndata": anndata,
    "pandas": pandas, "torch": torch, "pynwb": pynwb, "h5py": patches,
}
MAKERS[sys.argv[1]]()
