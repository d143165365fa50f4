"""Prints how each dataset of the given files is stored: layouts.py FILE..."""
import sys

import h5py


def describe(name: str, item: h5py.HLObject) -> None:
    if isinstance(item, h5py.Dataset):
        creation = item.id.get_create_plist()
        filters = [creation.get_filter(i)[:3] for i in range(creation.get_nfilters())]
        print(name, item.chunks, filters, item.id.get_storage_size())


for path in sys.argv[1:]:
    with h5py.File(path) as f:
        f.visititems(describe)
