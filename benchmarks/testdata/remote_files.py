"""Writes three kinds of file that are slow on object storage, of 150 to 200 MB each, with gzip."""

import h5py
import netCDF4
import numpy as np

random = np.random.default_rng(1)


def field(shape: tuple[int, ...]) -> np.ndarray:
    """Returns a smooth field with noise, which compresses to about half."""
    smooth = np.sin(np.linspace(0, 20, int(np.prod(shape)))).reshape(shape)
    return (280 + 10 * smooth + random.integers(0, 2048, shape) / 1024).astype("f4")


# Twenty variables, written a day at a time.
with netCDF4.Dataset("netcdf.h5", "w") as file:
    for name, length in (("time", None), ("lat", 72), ("lon", 144)):
        file.createDimension(name, length)
        file.createVariable(name, "f8", (name,))[: length or 0] = np.arange(length or 0)
    names = ["data"] + [f"other{i}" for i in range(19)]
    axes = ("time", "lat", "lon")
    variables = [file.createVariable(name, "f4", axes, chunksizes=(1, 72, 144), zlib=True, complevel=1) for name in names]
    for day in range(365):
        file["time"][day] = day
        for variable in variables:
            variable[day] = field((72, 144))
        file.sync()

# One cube, with a chunk for each map.
with h5py.File("cube.h5", "w") as file:
    cube = file.create_dataset("data", (365, 360, 540), "f4", chunks=(1, 360, 540), compression=1, shuffle=True)
    for day in range(365):
        cube[day] = field((360, 540))

# A satellite's granule, with 500 datasets in groups.
with h5py.File("granule.h5", "w") as file:
    for i in range(500):
        name = "data" if i == 250 else f"beam{i % 6}/group{i % 5}/value{i}"
        dataset = file.create_dataset(name, data=field((150000,)), chunks=(10000,), compression=1, shuffle=True)
        dataset.attrs.update(units="m", long_name=f"value {i}")
