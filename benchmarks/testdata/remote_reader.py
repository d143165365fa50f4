"""Reads served files with one reader, as its users would.

The arguments are the reader's name and the server's URL. Each line of standard input is a job in JSON: a file, the parts
of a workload, and h5gauge's line of Python that opens the file, if the reader's defaults are not to be used. Each part
opens the file anew, and a line of output has the seconds of all.
"""

import json
import os
import sys
import time
from typing import Any

import h5py

reader, server = sys.argv[1:]
fs: Any = None
if reader != "plain" and not reader.startswith("ros3"):
    import fsspec

    fs = fsspec.filesystem("s3", endpoint_url=server, use_listings_cache=False) if reader == "s3fs" else fsspec.filesystem("http")


def open_file(name: str, advised: str) -> h5py.File:
    """Opens a file of the bucket with the advised line, or with the reader's defaults if that is empty."""
    url = f"bucket/{name}" if reader == "s3fs" else f"{server}/bucket/{name}"
    if advised:
        variables = {"h5py": h5py, "fs": fs, "url": url}
        exec(advised, variables)
        return variables["f"]
    if fs is None:
        key, secret = os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]
        return h5py.File(url, driver="ros3", aws_region=b"us-east-1", secret_id=key.encode(), secret_key=secret.encode())
    options = {"cache_type": "blockcache", "block_size": 4 << 20} if reader == "blockcache" else {}
    return h5py.File(fs.open(url, **options))


for line in sys.stdin:
    job = json.loads(line)
    began = time.perf_counter()
    for part in job["Parts"]:
        with open_file(job["File"], job["Open"]) as file:
            if part == "list":
                file.visititems(lambda name, item: None)
            elif part != "open":
                data = file["data"]
                for read in part.split():
                    data[tuple(slice(None) if index == ":" else int(index) for index in read.split(","))]
    print(time.perf_counter() - began, flush=True)
