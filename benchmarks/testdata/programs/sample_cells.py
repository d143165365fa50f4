"""Prints the counts in random batches of cells, from a matrix that anndata leaves on disk."""
import anndata
import numpy as np


def main() -> None:
    cells = anndata.read_h5ad("counts.h5ad", backed="r")
    order = np.random.default_rng(1).permutation(cells.n_obs)
    for batch in order[:1536].reshape(-1, 64):
        counts = cells.X[np.sort(batch)]
        print(counts.sum(), counts.indices.sum())


main()
