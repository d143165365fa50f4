"""Writes awkward netCDF-3 files, and judges their netCDF-4 copies with ncdump, netCDF4 and xarray.

classic.py write FOLDER COUNT
classic.py judge FOLDER COPIES...
"""
import os
import subprocess
import sys
import warnings

import netCDF4
import numpy as np

FORMATS = ['NETCDF3_CLASSIC', 'NETCDF3_64BIT_OFFSET', 'NETCDF3_64BIT_DATA']
OLD_TYPES = ['i1', 'S1', 'i2', 'i4', 'f4', 'f8']
NEW_TYPES = ['u1', 'u2', 'u4', 'i8', 'u8']
# netCDF4 writes no NUL in a text, no empty text and no _FillValue of another type, so the finished header is patched.
PATCHES = {b'@@@': bytes(3), b'empty\0\0\0\0\0\0\1': b'empty\0\0\0\0\0\0\2', b'_FillOther': b'_FillValue'}
TEXTS = [b'plain', 'caf\u00e9'.encode(), b'caf\xe9 \xff', b'in@@@side', b'after@@@', b'two\nlines ', b'x' * 70000]


def noise(random, dtype, shape):
    """Returns any bit patterns, NaNs among them."""
    count = int(np.prod(shape, dtype=int))
    return np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype).reshape(shape)


def annotate(random, owner, types):
    for i in random.permutation(12)[:random.choice([0, 2, 11])]:
        dtype = random.choice(types)
        if dtype == 'S1':
            owner.setncattr(f'a{i}', TEXTS[random.integers(len(TEXTS))])
        else:
            owner.setncattr(f'a{i}', noise(random, dtype, [random.choice([0, 1, 3])]))


def write(path, seed):
    random = np.random.default_rng(seed)
    types = OLD_TYPES + NEW_TYPES if seed % 6 == 2 else OLD_TYPES
    lengths = dict(time=[3, 0, 1, 7, 40][seed % 5], y=random.integers(1, 9), x=random.integers(1, 40), n=3, unused=2)
    # The variable n is named as a dimension and is not its coordinate, and x may be a coordinate of two dimensions.
    shapes = dict(grid='y x', square='x x', scalar='', y='y', x=['x', 'x n'][seed % 2], n=['y n', '', 'x'][seed // 2 % 3])
    shapes['t\u00e9 st'] = 'time y x'
    lone = seed % 4 == 0
    if not lone:
        shapes.update(series='time', pairs='time n', **{['time', 'other'][seed // 4 % 2]: 'time'})
    with netCDF4.Dataset(path, 'w', format=FORMATS[seed % 3]) as f:
        annotate(random, f, types)
        f.empty = np.zeros(0, 'i1')
        for name in random.permutation(list(lengths)):
            f.createDimension(name, None if name == 'time' else lengths[name])
        for name in random.permutation(list(shapes)):
            axes = shapes[name].split()
            dtype = random.choice(types[:3] if lone and 'time' in axes else types)
            fill = noise(random, dtype, [1])[0] if dtype != 'S1' and random.random() < 0.4 else None
            v = f.createVariable(name, dtype, axes, fill_value=fill)
            v.set_auto_maskandscale(False)
            annotate(random, v, types)
            if name == 'grid' and fill is None:
                v._FillOther = np.float64(-999)
            shape = [lengths[axis] for axis in axes]
            if 0 not in shape and (name == 't\u00e9 st' or random.random() < 0.8):
                v[tuple(slice(0, n) for n in shape) or ...] = noise(random, dtype, shape)
    with open(path, 'r+b') as f:
        patched = f.read()
        for old, new in PATCHES.items():
            patched = patched.replace(old, new)
        f.seek(0)
        f.write(patched)


def dump(path, *flags):
    """Returns ncdump's text without the file's name. It breaks lines in a text for the classic model alone."""
    text = subprocess.run(['ncdump', '-p', '9,17', *flags, path], check=True, capture_output=True).stdout
    return text.split(b'\n', 1)[1].replace(b'\\n",\n\t\t\t"', b'\\n')


def contents(path):
    def attributes(owner):
        values = [(name, np.asarray(owner.getncattr(name, encoding='latin1'))) for name in owner.ncattrs()]
        return [(name, value.dtype, value.shape, value.tobytes()) for name, value in values]

    with netCDF4.Dataset(path) as f:
        f.set_auto_maskandscale(False)
        found = [attributes(f), [(name, len(d), d.isunlimited()) for name, d in f.dimensions.items()]]
        for name, v in f.variables.items():
            found.append((name, v.dtype, v.dimensions, attributes(v), np.asarray(v[...]).tobytes()))
        return found


def append(path):
    """Adds a record after a gap, which gets the fill values, and a variable on the old dimensions."""
    with netCDF4.Dataset(path, 'a') as f:
        f.set_auto_maskandscale(False)
        records = len(f.dimensions['time'])
        for v in f.variables.values():
            if v.dimensions[:1] == ('time',):
                v[records + 1] = np.ones(v.shape[1:], v.dtype)
        f.createVariable('added', 'i2', ['time', 'unused', 'y'])[records + 1] = 7


def through_xarray(path):
    import xarray
    # xarray takes no variable that has a dimension's name and is not its only coordinate, nor a repeated dimension.
    with xarray.open_dataset(path, drop_variables=['n', 'x', 'square'], decode_cf=False) as data:
        return data.load()


def judge(original, copies):
    wanted = dump(original), contents(original)
    data = through_xarray(original)
    with netCDF4.Dataset(original) as f:
        types = [v.dtype for v in f.variables.values()]
        types += [np.asarray(o.getncattr(a)).dtype for o in [f, *f.variables.values()] for a in o.ncattrs()]
    model = 'NETCDF4' if any(t in NEW_TYPES for t in types) else 'NETCDF4_CLASSIC'
    for copy in copies:
        assert dump(copy) == wanted[0], copy
        assert contents(copy) == wanted[1], copy
        assert through_xarray(copy).identical(data), copy
        with netCDF4.Dataset(copy) as f:
            assert f.data_model == model, copy
    append(original)
    for copy in copies:
        append(copy)
        assert contents(copy) == contents(original), copy


if __name__ == '__main__':
    warnings.simplefilter('ignore')
    command, folder, *rest = sys.argv[1:]
    if command == 'write':
        os.mkdir(folder)
        for seed in range(int(rest[0])):
            write(f'{folder}/{seed}.nc', seed)
    else:
        for name in os.listdir(folder):
            judge(f'{folder}/{name}', [f'{copies}/{name}' for copies in rest])
