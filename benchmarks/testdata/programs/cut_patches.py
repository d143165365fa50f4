"""Prints the mean peak of random patches of an image, with h5py. With --read-once, it cuts them in memory."""
import sys

import h5py
import numpy as np

SIDE = 64


def main() -> None:
    with h5py.File("mosaic.h5") as f:
        image = f["image"][:] if "--read-once" in sys.argv else f["image"]
        corners = np.random.default_rng(1).integers(0, len(image) - SIDE, (800, 2))
        print(np.mean([image[y : y + SIDE, x : x + SIDE].max() for y, x in corners]))


main()
