"""Judges a rewrite with h5py: same.py IN OUT [CHANGED...] exits 1 at the first difference.

The changed datasets may have other chunks and filters. Everything else must be equal, down to stored bytes.
An attribute that states a chunk must follow it, and PyTables must find the right rows through each index.
With GROW=1 in the environment, copies of both files must also be equal once their datasets have grown.
"""
import io
import itertools
import math
import os
import sys

import h5py
import numpy as np
from h5py import h5a, h5d, h5l, h5o, h5r, h5s


def require(place, what, a, b):
    if a != b:
        sys.exit(f"{place}: {what} differs: {str(a)[:300]} | {str(b)[:300]}")


class Side:
    """A file, with a number for each object in the order of the walk."""

    def __init__(self, name):
        self.file = h5py.File(name, "r")
        self.numbers = {}
        self.unlinked = []  # objects that were first met through a reference, and are still to be compared

    def number(self, identifier):
        return self.numbers.setdefault(h5o.get_info(identifier).addr, len(self.numbers))

    def plain(self, value):
        """Returns a value in a form that does not depend on its file."""
        if isinstance(value, h5py.Empty):
            return "empty", str(value.dtype)
        if isinstance(value, h5py.Reference):
            if not value:
                return None
            item = self.file[value]
            if h5o.get_info(item.id).addr not in self.numbers:
                self.unlinked.append(item)
            target = self.number(item.id)
            if not isinstance(value, h5py.RegionReference):
                return target
            region = h5r.get_region(value, self.file.id)
            return target, region.get_select_npoints(), region.get_select_bounds(), region.get_select_type()
        if not isinstance(value, (np.ndarray, np.generic)):
            return value
        if value.dtype.names:
            return [self.plain(value[name]) for name in value.dtype.names]
        if value.dtype.hasobject:
            return value.shape, [self.plain(item) for item in value.flat]
        return value.shape, str(value.dtype), value.tobytes()

    def named_type(self, kind):
        return self.number(kind) if kind.committed() else None


def link_names(group):
    names = []
    tracked = group.id.get_create_plist().get_link_creation_order()
    index = h5py.h5.INDEX_CRT_ORDER if tracked else h5py.h5.INDEX_NAME
    group.id.links.iterate(names.append, idx_type=index)
    return tracked, names


def attribute_names(item):
    names = []
    tracked = item.id.get_create_plist().get_attr_creation_order()
    index = h5py.h5.INDEX_CRT_ORDER if tracked else h5py.h5.INDEX_NAME
    h5a.iterate(item.id, names.append, index_type=index)
    return tracked, names


def grid(dataset):
    return [range(0, n, c) for n, c in zip(dataset.shape, dataset.chunks)]


def stored_chunks(dataset):
    """Asks for each one, since old libraries list wrong places for some kinds of index."""

    def stored(origin):
        try:
            return bool(dataset.id.read_direct_chunk(origin))
        except (RuntimeError, OSError, ValueError):
            return False

    return list(filter(stored, itertools.product(*grid(dataset)))) if dataset.id.get_storage_size() else []


def filters(dataset):
    settings = dataset.id.get_create_plist()
    return [settings.get_filter(i)[:3] for i in range(settings.get_nfilters())]


def settings(dataset):
    made = dataset.id.get_create_plist()
    external = [made.get_external(i) for i in range(made.get_external_count())]
    sources = dataset.is_virtual and [(s.file_name, s.dset_name) for s in dataset.virtual_sources()]
    return dataset.shape, dataset.maxshape, made.get_fill_time(), made.fill_value_defined(), external, sources


def touched(dataset, chunk):
    """Returns the origins of the chunks of another shape that overlap what a dataset stores."""
    origins = set()
    for origin in stored_chunks(dataset):
        ends = [min(o + c, n) for o, c, n in zip(origin, dataset.chunks, dataset.shape)]
        axes = [range(o // c * c, end, c) for o, c, end in zip(origin, chunk, ends)]
        origins.update(itertools.product(*axes))
    return sorted(origins)


FEW_CHUNKS = 100_000


def compare_storage(place, a, b, changed):
    early = a.id.get_create_plist().get_alloc_time() == h5d.ALLOC_TIME_EARLY
    listed = a.chunks and b.chunks and a.size and all(math.prod(map(len, grid(d))) < FEW_CHUNKS for d in (a, b))
    if listed and not (changed and early):
        require(place, "the stored chunks", touched(a, b.chunks), stored_chunks(b))
    if changed:
        return
    require(place, "the layout", *((d.id.get_create_plist().get_layout(), d.chunks, filters(d)) for d in (a, b)))
    for origin in stored_chunks(a) if listed and not a.dtype.hasobject else []:
        cut = any(o + c > n for o, c, n in zip(origin, a.chunks, a.shape))
        if filters(a) or not cut:  # the library does not tell the size of an unfiltered chunk that was stored short
            require(place, f"the chunk at {origin}", *(d.id.read_direct_chunk(origin) for d in (a, b)))


def compare_datasets(place, a, b, changed):
    require(place, "a setting", settings(a), settings(b))
    require(place, "the type", a.id.get_type(), b.id.get_type())
    require(place, "the named type", old.named_type(a.id.get_type()), new.named_type(b.id.get_type()))
    if not a.dtype.hasobject and a.id.get_create_plist().fill_value_defined() == h5d.FILL_VALUE_USER_DEFINED:
        require(place, "the fill value", old.plain(a.fillvalue), new.plain(b.fillvalue))
    compare_storage(place, a, b, changed)
    if not a.is_virtual or os.path.dirname(sys.argv[1]) == os.path.dirname(sys.argv[2]):
        require(place, "a value", old.plain(a[()]), new.plain(b[()]))


def compare_attributes(place, a, b):
    tracked, names = attribute_names(b)
    if h5o.get_info(a.id).hdr.version == 1 and SHARES_MESSAGES:
        tracked, names = 0, sorted(names)  # libhdf5 tracks the order on all that it creates in such a file
    require(place, "the list of attributes", attribute_names(a), (tracked, names))
    for name in attribute_names(a)[1]:
        x, y = (h5a.open(item.id, name) for item in (a, b))
        require(place, f"the type of {name}", x.get_type(), y.get_type())
        require(place, f"the named type of {name}", old.named_type(x.get_type()), new.named_type(y.get_type()))
        if name == b"_ChunkSizes" and a.chunks != b.chunks:
            require(place, "the stated chunk", b.chunks or b.shape, tuple(b.attrs[name].flat))
        elif x.get_space().get_simple_extent_type() != h5s.NULL:
            require(place, f"attribute {name}", old.plain(a.attrs[name]), new.plain(b.attrs[name]))


def walk(place, a, b, numbered=False):
    """Yields each pair of objects once."""
    seen = len(old.numbers)
    require(place, "the object", (type(a), old.number(a.id)), (type(b), new.number(b.id)))
    if len(old.numbers) == seen and not numbered:
        return
    yield place, a, b
    if not isinstance(a, h5py.Group):
        return
    require(place, "the list of links", link_names(a), link_names(b))
    for name in link_names(a)[1]:
        inner = place.rstrip("/") + "/" + name.decode(errors="replace")
        x, y = (group.id.links.get_info(name) for group in (a, b))
        require(inner, "the link", (x.type, x.cset), (y.type, y.cset))
        if x.type == h5l.TYPE_HARD:
            yield from walk(inner, a[name], b[name])
        else:
            require(inner, "the link", a.id.links.get_val(name), b.id.links.get_val(name))


def head(name, size):
    with open(name, "rb") as file:
        start = file.read(size + 9)
    return start[:size], start[-1]  # the user block, and the superblock's version


def trailer(name):
    with open(name, "rb") as file:
        file.seek(max(os.path.getsize(name) - 4096, 0))
        return file.read().partition(b"TRAILER")[2]


def grown(name, paths):
    """Returns the values of the datasets, in a copy of the file where each has grown by a few cells."""
    with open(name, "rb") as original, h5py.File(io.BytesIO(original.read()), "r+") as file:
        datasets = [d for d in (file[path] for path in paths) if d.maxshape != d.shape and not d.dtype.hasobject]
        for d in datasets:
            d.resize([n + 3 if limit is None else min(n + 3, limit) for n, limit in zip(d.shape, d.maxshape)])
        return [old.plain(d[()]) for d in datasets]


def query_indexes(path, dataset):
    """Has PyTables look up some values of each indexed column in the new file."""
    group, _, label = path.rpartition("/")
    if not dataset.dtype.names or f"{group}/_i_{label}" not in new.file:
        return
    import tables  # which is slow to load

    rows = dataset[()]
    with tables.open_file(sys.argv[2], root_uep=group or "/") as file:  # it cannot read every attribute of the root
        table = file.root[label]
        require(path, "having an index", True, table.indexed)
        for column in table.indexedcolpathnames:
            for wanted in rows[column][:: len(rows) // 20 + 1]:
                found = table.get_where_list(f"{column} == wanted", {"wanted": wanted}, sort=True)
                require(path, "the answer to a query", list(np.flatnonzero(rows[column] == wanted)), list(found))


def compare(pairs):
    for path, first, second in list(pairs):
        compare_attributes(path, first, second)
        if isinstance(first, h5py.Dataset):
            compare_datasets(path, first, second, first.id in changes)
            query_indexes(path, first)
        elif isinstance(first, h5py.Datatype):
            require(path, "the type", first.id, second.id)


with open(sys.argv[1], "rb") as source:
    SHARES_MESSAGES = b"SMTB" in source.read(1 << 16)
old, new = Side(sys.argv[1]), Side(sys.argv[2])
require("/", "the start", head(sys.argv[1], old.file.userblock_size), head(sys.argv[2], new.file.userblock_size))
require("/", "the end", *map(trailer, sys.argv[1:3]))
require("/", "the permissions", *(os.stat(name).st_mode for name in sys.argv[1:3]))
changes = {old.file[name].id for name in sys.argv[3:]}
compare(walk("/", old.file["/"], new.file["/"]))
while old.unlinked:
    compare(walk("an unlinked object", old.unlinked.pop(), new.unlinked.pop(), numbered=True))
if os.environ.get("GROW"):
    require("/", "a value in a grown dataset", *(grown(name, sys.argv[3:]) for name in sys.argv[1:3]))
