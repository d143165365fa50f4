"""Writes a file with everything that a rewrite could lose: awkward.py SEED FILE.

It prints rechunk's flags for the datasets under /change, which all have the same rank, but for one table.
Those under /missing are for a lossy filter.
"""
import ctypes
import io
import sys
import zlib

import h5py
import numpy as np
import tables
from h5py import h5d, h5f, h5o, h5p, h5s, h5t

seed = int(sys.argv[1])
random = np.random.default_rng(seed)
name = sys.argv[2]
library = ctypes.CDLL(h5py.defs.__file__)  # the module that is linked to libhdf5


def call(function, *arguments):
    """Calls a function of libhdf5 that h5py does not offer."""
    arguments = [ctypes.c_int64(a.id) if hasattr(a, "id") else a for a in arguments]
    assert getattr(library, function)(*arguments) >= 0, function


def pick(*options):
    return options[random.integers(len(options))]


def extents(highest):
    return tuple(int(n) for n in random.integers(1, highest, rank, endpoint=True))


rank = pick(1, 2, 3, 4)
longest = {1: 900, 2: 50, 3: 14, 4: 7}[rank]
ordered = pick(False, True)
block = pick(0, 512, 2048)
version = pick("earliest", "v108", "latest")
RECORD = np.dtype({"names": ["a", "b", "c"], "formats": ["u1", ">f8", ("<i2", (3,))], "offsets": [0, 3, 12], "itemsize": 21})
TYPES = ["u1", "<i2", ">i4", "<f4", ">f8", "<c16", "S5", "f2", "?", RECORD, h5py.enum_dtype({"x": 0, "y": 1}, "i1")]
FILTERS = [{}, {"compression": 1}, {"compression": 4, "shuffle": True}, {"fletcher32": True}, {"shuffle": True},
           {"compression": "lzf", "shuffle": True}, {"compression": 9, "shuffle": True, "fletcher32": True}]


def values(shape, kind):
    kind = np.dtype(kind)
    highest = 2 if kind.kind == "b" or kind.metadata else pick(3, 256)  # compressible, or not
    noise = random.integers(0, highest, int(np.prod(shape)) * kind.itemsize, dtype="u1")
    return noise.view(kind).reshape(shape)


def layout(shape, filters=FILTERS):
    limit = tuple(pick(n, n, None, n + 5) for n in shape)
    chunk = tuple(int(c) for c in np.minimum(np.add(extents(longest // 2), 1), shape))
    return {"shape": shape, "chunks": chunk, "maxshape": limit, "track_order": ordered, **pick(*filters)}


def add_plain(group, label):
    kind, shape = np.dtype(pick(*TYPES)), extents(longest)
    settings = pick(layout(shape), layout(shape), layout(shape), {"shape": shape})
    if kind.kind in "iuf":
        settings["fillvalue"] = pick(None, 1)
    dataset = group.create_dataset(label, dtype=kind, **settings)
    for _ in range(pick(0, 1, 3)):
        start = [random.integers(n) for n in shape]
        box = tuple(slice(s, s + 1 + random.integers(n)) for s, n in zip(start, shape))
        dataset[box] = values(dataset[box].shape, kind)
    if pick(False, True):
        dataset[...] = values(shape, kind)
    return dataset


def add_objects(group, label, kind, make):
    shape = extents(min(longest, 60))
    dataset = group.create_dataset(label, dtype=kind, **pick(layout(shape, FILTERS[:2]), {"shape": shape}))
    for index in list(np.ndindex(shape))[:: pick(1, 7)][:40]:
        dataset[index] = make()


def add_low_level(group, label, prepare):
    shape = extents(min(longest, 30))
    settings = h5p.create(h5p.DATASET_CREATE)
    prepare(settings, tuple(max(n // 2, 1) for n in shape))
    made = h5d.create(group.id, label.encode(), h5t.STD_I32LE, h5s.create_simple(shape), dcpl=settings)
    h5py.Dataset(made)[: pick(1, None)] = 7


def early(settings, chunk):
    settings.set_chunk(chunk)
    settings.set_deflate(2)
    settings.set_alloc_time(h5d.ALLOC_TIME_EARLY)


def never_filled(settings, chunk):
    settings.set_chunk(chunk)
    settings.set_fill_time(h5d.FILL_TIME_NEVER)


def add_skipped_filter(group):
    shape = (4,) * rank
    dataset = group.create_dataset("masked", shape, "u1", chunks=shape, compression=1)
    dataset.id.write_direct_chunk((0,) * rank, values(shape, "u1").tobytes(), filter_mask=1)


def add_short_edge(group, label, compressed):
    """The last chunk ends with the dataset's last row."""
    shape, chunk = (5,) + (3,) * (rank - 1), (2,) + (3,) * (rank - 1)
    dataset = group.create_dataset(label, shape, "<i2", chunks=chunk, compression=1 if compressed else None)
    rows = values(shape, "<i2")
    for first in range(0, 5, 2):
        stored = rows[first : first + 2].tobytes()
        dataset.id.write_direct_chunk((first,) + (0,) * (rank - 1), zlib.compress(stored) if compressed else stored)


def add_shrunken(group):
    """The library puts the fill value in the cells that it cuts off, even though it is never to fill."""
    settings = h5p.create(h5p.DATASET_CREATE)
    settings.set_chunk((4,) * rank)
    settings.set_fill_value(np.array(7, "i4"))
    settings.set_fill_time(h5d.FILL_TIME_NEVER)
    space = h5s.create_simple((4,) * rank, (6,) * rank)
    dataset = h5py.Dataset(h5d.create(group.id, b"shrunken", h5t.STD_I32LE, space, dcpl=settings))
    dataset[...] = 1
    dataset.resize(extents(3))


def unlinked(item):
    """Keeps an object in the file with no link, as JLD2 does, and returns the only reference to it."""
    call("H5Oincr_refcount", item.id)
    return item.ref


def unlinked_dataset():
    dataset = file.create_dataset(None, data=values((9,), "<f4"), **pick({}, {"chunks": (4,), "compression": 1}))
    return unlinked(dataset)


def unlinked_group():
    group = file.create_group(None)
    reference = unlinked(group)
    group["member"] = values((3,), "u1")
    group["back"] = anchor
    group.attrs["further"] = unlinked_dataset()
    group.create_dataset("cells", (2,), h5py.ref_dtype)[:] = [unlinked_dataset(), reference]
    return reference


def add_cells(group):
    """The fill value is a reference, as in MATLAB's cell arrays."""
    settings = h5p.create(h5p.DATASET_CREATE)
    settings.set_chunk((2,) * rank)
    referred = file[pick(anchor.ref, unlinked_dataset())]
    call("H5Pset_fill_value", settings, h5t.STD_REF_OBJ, ctypes.byref(ctypes.c_uint64(h5o.get_info(referred.id).addr)))
    made = h5d.create(group.id, b"cells", h5t.STD_REF_OBJ, h5s.create_simple((3,) * rank), dcpl=settings)
    h5py.Dataset(made)[(0,) * rank] = group.ref


def add_early_strings(group):
    settings = h5p.create(h5p.DATASET_CREATE)
    settings.set_chunk((2,) * rank)
    settings.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    settings.set_filter(32000, h5py.h5z.FLAG_OPTIONAL)
    kind = h5t.py_create(h5py.string_dtype(), logical=True)
    made = h5d.create(group.id, b"early strings", kind, h5s.create_simple((3,) * rank), dcpl=settings)
    h5py.Dataset(made)[1:] = "lzf"


def add_growing(group):
    """The dataset has its first row, and states its chunk as netCDF-Java does."""
    shape = (1,) + extents(3)[1:]
    dataset = group.create_dataset("growing", data=values(shape, "<f8"), chunks=shape, maxshape=(None,) + shape[1:])
    dataset.attrs["_ChunkSizes"] = np.array(shape, pick("<i4", ">u4"))


def add_indexed_table(group):
    """PyTables writes the table and its index in a file of their own."""
    rows = np.zeros(2000, [("k", "i4"), ("row", "i4")])
    rows["k"], rows["row"] = random.integers(0, 200, len(rows)), range(len(rows))
    with tables.open_file("table", "w", driver="H5FD_CORE", driver_core_backing_store=0) as made:
        table = made.create_table("/", "table", rows, chunkshape=pick(7, 100, 300))
        table.cols.k.create_index(kind=pick("light", "medium", "full"))
        made.flush()
        image = made.get_file_image()
    with h5py.File(io.BytesIO(image)) as made:
        for label in made:
            made.copy(label, group)


def add_masked(group):
    """Each dataset marks its missing cells in another way. Only the first marker is also the HDF5 fill value."""
    marker = np.float32(pick(-999.9, -9999.25, 1e20))
    limit = np.float32(283.3)
    kinds = {"filled": (marker, {"_FillValue": marker}), "marked": (marker, {"missing_value": marker}),
             "nan": (np.nan, {}), "bounded": (limit + 0.1, {"valid_max": limit})}
    for label, (missing, attributes) in kinds.items():
        cells = random.normal(280, 5, (20, 20)).astype("f4")
        cells[cells > limit] = missing
        settings = {"chunks": (pick(4, 7), 20), "fillvalue": attributes.get("_FillValue")}
        group.create_dataset(label, data=cells, **settings).attrs.update(attributes)


def create_file():
    """Files of odd seeds keep one copy of the header messages that their objects have in common."""
    creation, access = h5p.create(h5p.FILE_CREATE), h5p.create(h5p.FILE_ACCESS)
    creation.set_userblock(block)
    if ordered:
        creation.set_link_creation_order(h5p.CRT_ORDER_TRACKED | h5p.CRT_ORDER_INDEXED)
        creation.set_attr_creation_order(h5p.CRT_ORDER_TRACKED | h5p.CRT_ORDER_INDEXED)
    if seed % 2:
        space, kind, fill_value, pipeline, attribute = (1 << message for message in (1, 3, 5, 11, 12))
        call("H5Pset_shared_mesg_nindexes", creation, 1)
        call("H5Pset_shared_mesg_index", creation, 0, space | kind | fill_value | pipeline | pick(0, attribute), 1)
    oldest = {"earliest": h5f.LIBVER_EARLIEST, "v108": h5f.LIBVER_V18, "latest": h5f.LIBVER_LATEST}[version]
    access.set_libver_bounds(oldest, h5f.LIBVER_LATEST)
    return h5py.File(h5f.create(name.encode(), fcpl=creation, fapl=access))


def annotate(item, target):
    for label in random.permutation(list("mzaqbycxdwev"))[: pick(0, 3, 12)]:
        item.attrs[label] = values(pick((), (1,), (2, 3)), pick(*TYPES[:7]))
    item.attrs["text"] = pick("", "héllo", ["a", "bc"])
    item.attrs["nothing"] = h5py.Empty("f4")
    item.attrs["object"] = target.ref
    item.attrs.create("region", target.regionref[2:5], dtype=h5py.regionref_dtype)
    item.attrs.create("of a named type", values((2,), RECORD), dtype=file["types/record"])


def fill(group):
    for i in range(3):
        annotate(add_plain(group, f"plain{3 - i}"), anchor)
    group.create_dataset("named", dtype=file["types/record"], **layout(extents(longest)))[0] = values((), RECORD)
    add_objects(group, "strings", h5py.string_dtype(), lambda: "ü" * random.integers(30))
    add_objects(group, "ragged", h5py.vlen_dtype("i2"), lambda: values((2 + random.integers(5),), "i2"))
    add_objects(group, "objects", h5py.ref_dtype, lambda: pick(anchor, group, file, file["types/record"]).ref)
    add_objects(group, "regions", h5py.regionref_dtype, lambda: anchor.regionref[random.integers(5) :: 2])
    holder = np.dtype([("n", "u1"), ("to", h5py.ref_dtype), ("text", h5py.string_dtype())])
    add_objects(group, "holders", holder, lambda: np.array((3, pick(anchor, group).ref, "abc"), holder))
    add_low_level(group, "early", early)
    add_low_level(group, "never filled", never_filled)
    add_low_level(group, "compact", lambda settings, _: settings.set_layout(h5d.COMPACT))
    add_skipped_filter(group)
    if version != "latest":  # the newer chunk indices store no size for an unfiltered chunk
        add_short_edge(group, "short", compressed=False)
    add_short_edge(group, "short and compressed", compressed=True)
    add_shrunken(group)
    add_growing(group)
    add_cells(group)
    add_early_strings(group)
    add_objects(group, "only references", h5py.ref_dtype, lambda: pick(unlinked_dataset, unlinked_group)())
    group.create_dataset("empty", (0,) * rank, "f4", chunks=(2,) * rank, maxshape=(None,) * rank)


with create_file() as file:
    file["types/record"] = RECORD
    anchor = file.create_dataset("z/anchor", data=np.arange(12))
    anchor.make_scale("steps")
    for label in ("keep", "change"):
        fill(file.create_group(label, track_order=pick(False, True)))
        file[label]["plain1"].dims[0].attach_scale(anchor)
    for item in (file["/"], file["keep"], file["types/record"]):
        annotate(item, anchor)
    if version != "earliest":
        file["change/plain2"].attrs["large"] = values((40000,), "<f4")
    add_indexed_table(file["change"])
    add_masked(file.create_group("missing"))
    file["alias"] = file["change/plain1"]
    file["z/loop"] = file["z"]
    file["z/sôft"] = h5py.SoftLink("/change/plain2")
    file["z/dangling"] = h5py.SoftLink("nowhere")
    file["z/external"] = h5py.ExternalLink("absent.h5", "/d")
    file["z/scalar"] = 2.5
    file["z/null"] = h5py.Empty("i4")
    file.create_dataset("z/raw", data=np.arange(5), external=[(name + ".raw", 0, 40)])
    virtual = h5py.VirtualLayout((20,), anchor.dtype)
    virtual[4:16] = h5py.VirtualSource(".", "/z/anchor", (12,))
    file.create_virtual_dataset("z/virtual", virtual, fillvalue=-1)
with open(name, "r+b") as file:
    file.write(random.bytes(block))
    file.seek(0, 2)
    file.write(pick(b"", b"TRAILER" + random.bytes(100)))

chunk = ",".join(str(n + 1) for n in extents(longest)) if seed % 3 else pick("1KiB", "4KiB")
print("--chunk", chunk, pick("", "", "--filter none", "--filter shuffle,gzip:3", "--filter lzf"), "--threads", pick(1, 3))
