"""Reads served files with one reader, as its users would.

The arguments are the reader's name and the server's URL. Each line of standard input names a file and the parts of a
workload. Each part opens the file anew, and a line of output has the seconds of all.
"""

import os
import sys
import time
from collections.abc import Callable

import h5py

reader, server = sys.argv[1:]


def opener() -> Callable[[str], h5py.File]:
    """Returns the function that opens a file of the bucket, with the reader's defaults."""
    if reader == "plain" or reader.startswith("ros3"):
        keys = {
            "aws_region": b"us-east-1",
            "secret_id": os.environ["AWS_ACCESS_KEY_ID"].encode(),
            "secret_key": os.environ["AWS_SECRET_ACCESS_KEY"].encode(),
        }
        return lambda name: h5py.File(f"{server}/bucket/{name}", driver="ros3", **keys)

    import fsspec

    if reader == "s3fs":
        s3 = fsspec.filesystem("s3", endpoint_url=server, use_listings_cache=False)
        return lambda name: h5py.File(s3.open(f"bucket/{name}"))
    web = fsspec.filesystem("http")
    options = {"cache_type": "blockcache", "block_size": 4 << 20} if reader == "blockcache" else {}
    return lambda name: h5py.File(web.open(f"{server}/bucket/{name}", **options))


open_file = opener()
for line in sys.stdin:
    name, *parts = line.split()
    began = time.perf_counter()
    for part in parts:
        with open_file(name) as file:
            if part == "list":
                file.visititems(lambda name, item: None)
            elif part != "open":
                file["data"][tuple(slice(None) if index == ":" else int(index) for index in part.split(","))]
    print(time.perf_counter() - began, flush=True)
