"""Prints a sum for each batch of a PyTorch loader with two workers. With --keep-open, each opens the file once."""
import functools
import sys

import h5py
import torch
from torch.utils.data import DataLoader, Dataset, RandomSampler


def open_datasets() -> tuple[h5py.Dataset, h5py.Dataset]:
    """The file closes when both datasets are dropped."""
    f = h5py.File("images.h5")
    return f["images"], f["labels"]


class Images(Dataset[tuple[torch.Tensor, int]]):
    def __init__(self, keep_open: bool) -> None:
        self.open = functools.cache(open_datasets) if keep_open else open_datasets

    def __len__(self) -> int:
        return 4000

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        images, labels = self.open()
        return torch.from_numpy(images[index]), int(labels[index])


def main() -> None:
    torch.manual_seed(1)
    dataset = Images("--keep-open" in sys.argv)
    sampler = RandomSampler(dataset, num_samples=128)
    for images, labels in DataLoader(dataset, batch_size=16, sampler=sampler, num_workers=2):
        print(int(images.sum()), int(labels.sum()))


if __name__ == "__main__":
    main()
