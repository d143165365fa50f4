"""join.py DAYS ROWS COLUMNS writes days/NNNNN.nc, each with one day of three compressed variables."""
import os
import sys

import netCDF4
import numpy as np

days, rows, columns = map(int, sys.argv[1:])
rng = np.random.default_rng(1)
lat = np.linspace(-89.5, 89.5, rows)
lon = np.linspace(0.5, 359.5, columns)
climate = 30 * np.cos(np.radians(lat))[:, None] + 3 * np.sin(np.radians(3 * lon))
os.mkdir("days")
for day in range(days):
    with netCDF4.Dataset(f"days/{day:05}.nc", "w") as f:
        for name, values in ("time", [day]), ("lat", lat), ("lon", lon):
            f.createDimension(name, None if name == "time" else len(values))
            f.createVariable(name, "f8", [name])[:] = values
        f["time"].units = "days since 2001-01-01"
        for name, mean in ("tas", 260), ("tasmax", 265), ("tasmin", 255):
            v = f.createVariable(name, "f4", ["time", "lat", "lon"], zlib=True, complevel=4, chunksizes=[1, rows, columns])
            v[0] = np.round(mean + climate + 8 * np.sin(day / 58) + rng.normal(size=climate.shape), 2)
