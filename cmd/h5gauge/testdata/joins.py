"""joins.py FIRST COUNT joins seeded archives, and has ncdump, netCDF4 and xarray judge each result."""
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import warnings

import cftime
import netCDF4
import numpy as np
import xarray as xr

warnings.simplefilter("ignore")
FORMATS = ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF4", "NETCDF3_64BIT_OFFSET", "NETCDF4_CLASSIC", "NETCDF3_64BIT_DATA", "mixed"]
CALENDARS = [["standard", "gregorian"], ["proleptic_gregorian"], ["julian"], ["noleap", "365_day"], ["all_leap", "366_day"], ["360_day"]]
HOURS = {"days": 24, "hours": 1, "minutes": 1 / 60}


class Archive:
    """The seed's remainders choose the main features, so that a few seeds have them all."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.format = FORMATS[seed % 7]
        self.stack = seed % 4 == 2
        self.repacked = seed % 3 == 0
        self.refilled = self.flip()
        self.rebased = not self.stack and self.rng.random() < 0.8
        self.falling = self.rng.random() < 0.2
        self.unlimited = self.flip()
        self.calendar = self.pick(CALENDARS)
        self.time_type = self.pick(["f8", "f4", "i4"])
        self.bounds = self.pick(["bounds", "climatology"])
        self.packing_type = self.pick([np.float32, np.float64])
        self.sizes = {"y": self.between(1, 7), "x": self.between(2, 9), "nv": 2, "letters": 3}
        self.epoch = f"hours since {self.pick(['1582-09-28', '1900-02-20', '1999-12-25', '2024-02-20'])}"
        self.files = []
        day = longest = 0
        length = self.between(1, 5)
        for i in range(self.between(2, 4)):
            length = length if self.stack else self.between(1, 5)
            longest = max(longest, length)
            days = np.arange(length) + (0 if self.stack else day)
            day += length + self.pick([0, 0, 0, 9])
            self.files.append(f"{self.between(0, 999)}-{i}.nc")
            self.write(i, days[::-1] if self.falling else days)
        if self.falling and not self.stack and longest > 1:
            self.files.reverse()

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def flip(self):
        return self.pick([False, True])

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def write(self, i, days):
        form = self.pick(FORMATS[1:2] + FORMATS[3:6]) if self.format == "mixed" else self.format
        sizes = dict(self.sizes, time=len(days))
        with netCDF4.Dataset(self.files[i], "w", format=form) as f:
            f.title = "an archive"
            for axis, size in sizes.items():
                f.createDimension(axis, None if axis == "time" and self.unlimited else size)

            def add(name, kind, axes, values, fill=None, **attributes):
                layout = {}
                if form.startswith("NETCDF4") and axes and self.flip():
                    layout["chunksizes"] = [self.between(1, sizes[axis]) for axis in axes]
                    layout["zlib"] = kind is not str and self.flip()
                v = f.createVariable(name, kind, axes, fill_value=fill, **layout)
                v.setncatts(attributes)
                v.set_auto_maskandscale(False)
                v[...] = values

            def noise(axes, fill):
                values = self.rng.integers(-100, 100, [sizes[axis] for axis in axes])
                return np.where(self.rng.random(values.shape) < 0.2, fill, values)

            self.write_times(add, days)
            add("x", "f4", ["x"], np.arange(sizes["x"]) / 2, units="m")
            add("height", "i2", ["y", "x"], np.arange(sizes["y"] * sizes["x"]).reshape(-1, sizes["x"]))
            maps = ["time", "y", "x"]
            fill = self.pick([-999, 1e20, np.nan]) if self.refilled else -999
            add("t", "f4", maps, noise(maps, fill), fill, units="K")
            fill = self.pick([-999, 30000]) if self.refilled else -999
            axes = ["time", "x"] if self.unlimited else ["x", "time"]
            add("count", "i4", axes, noise(axes, fill), fill)
            step = i + 1 if self.repacked else 1
            add("packed", "i2", maps, noise(maps, -32000), -32000,
                scale_factor=self.packing_type(0.01 * step), add_offset=self.packing_type(273.15 + step))
            add("level", "i1", ["time", "y"], noise(["time", "y"], -128), -128,
                _Unsigned="true", scale_factor=np.float32(0.5 * step))
            add("code", "S1", ["time", "letters"], self.rng.choice(list("abcdef"), (len(days), 3)).astype("S1"))
            if form == "NETCDF4":
                add("label", str, ["time"], np.array(["é" * self.between(0, 4) + str(day) for day in days], object))

    def write_times(self, add, days):
        calendar = self.pick(self.calendar) if self.rebased else self.calendar[0]
        unit, start, zone = "hours", 0, 0
        if self.rebased:
            unit = self.pick(list(HOURS))
            start = 24 * int(days.min()) - self.pick([0, 6, 48] if unit != "days" or self.time_type != "i4" else [0, 48])
            zone = self.pick([0, 0, 3, -6])
        local = cftime.num2date(start + zone, self.epoch, calendar)
        units = f"{unit} since {local.isoformat(self.pick([' ', 'T']) if self.rebased else ' ')}" + (f" {zone:+03}:00" if zone else "")

        def numbers(days):
            return np.round((24 * days - start) / HOURS[unit], 2)

        add("time", self.time_type, ["time"], numbers(days), units=units, calendar=calendar, **{self.bounds: "limits"})
        add("limits", self.time_type, ["time", "nv"], numbers(np.stack([days, days + 1], 1)))


def read(f, name):
    """Returns what netCDF4 makes of a variable, with dates for times."""
    values = f[name][...]
    if name in ("time", "limits"):
        return np.ma.array(cftime.num2date(values, f["time"].units, f["time"].calendar))
    return np.ma.array(values)


def judge_by_netcdf4(archive, axis, inputs, out):
    assert list(out.variables) == list(inputs[0].variables), list(out.variables)
    assert out.title == "an archive"
    for name, v in out.variables.items():
        parts = [read(f, name) for f in inputs]
        assert [d for d in v.dimensions if d != "scan"] == list(inputs[0][name].dimensions), name
        if axis not in v.dimensions:
            assert all(np.array_equal(part, parts[0]) for part in parts), name
            want = parts[0]
        elif archive.stack:
            want = np.ma.stack(parts)
        else:
            want = np.ma.concatenate(parts, v.dimensions.index(axis))
        got = read(out, name)
        assert got.tolist() == want.tolist(), (name, got, want)
        assert got.dtype == want.dtype, (name, got.dtype, want.dtype)


def judge_by_xarray(archive, axis):
    def load(name):
        # This xarray gives the units of a coordinate to its bounds, but not to its climatology.
        d = xr.load_dataset(name, decode_cf=False)
        d.limits.attrs.update(units=d.time.units, calendar=d.time.calendar)
        return xr.decode_cf(d, use_cftime=True)

    got = load("out.nc")
    joined = [name for name in got.data_vars if axis in got[name].dims]
    want = xr.concat([load(name) for name in archive.files], axis, data_vars=joined, coords="minimal", join="exact")
    assert set(got.variables) == set(want.variables)
    for name in want.variables:
        # xarray and netCDF4 unpack with different precision.
        same = xr.testing.assert_allclose if name == "packed" else xr.testing.assert_equal
        same(got[name].variable, want[name].variable)
    assert got.t.attrs == want.t.attrs


def dump(name):
    """Returns the values that ncdump prints for some variables, in which _ stands for any fill value."""
    text = subprocess.run(["ncdump", "-v", "t,code", name], check=True, capture_output=True, text=True).stdout
    return {name: re.findall(r"[^\s,{}]+", values) for name, values in re.findall(r"(\w+) =([^;]*);", text.split("data:")[1])}


def judge_by_ncdump(archive):
    parts = [dump(name) for name in archive.files]
    assert dump("out.nc") == {name: sum((part[name] for part in parts), []) for name in ("t", "code")}


def check(archive):
    axis = "scan" if archive.stack else "time"
    files = archive.files if archive.stack else list(archive.rng.permutation(archive.files))
    command = ["h5gauge", "rechunk", "--json", *files, "out.nc", "--stack" if archive.stack else "--join", axis]
    chunk = [archive.between(1, 4), 1, 2]
    rechunked = not archive.stack and archive.flip()
    if rechunked:
        command += ["--chunk", "time={},y={},x={}".format(*chunk), "--filter", "shuffle,gzip:1"]
    if archive.repacked:
        refused = subprocess.run(command, capture_output=True, text=True)
        assert refused.returncode == 2 and "--unpack" in refused.stderr and not os.path.exists("out.nc"), refused
        command.append("--unpack")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and json.loads(done.stdout)["verified"], (" ".join(command), done.stderr)
    judge_by_xarray(archive, axis)
    judge_by_ncdump(archive)
    with contextlib.ExitStack() as stack:
        out, *inputs = [stack.enter_context(netCDF4.Dataset(name)) for name in ["out.nc", *archive.files]]
        judge_by_netcdf4(archive, axis, inputs, out)
        t = out["t"]
        assert not rechunked or t.chunking() in (chunk, np.minimum(chunk, t.shape).tolist()) and t.filters()["zlib"]


first, count = map(int, sys.argv[1:])
for seed in range(first, first + count):
    os.mkdir(str(seed))
    os.chdir(str(seed))
    try:
        check(Archive(seed))
    except Exception as failure:
        raise AssertionError(f"seed {seed}") from failure
    os.chdir("..")
    shutil.rmtree(str(seed))
print(count, "archives agree")
