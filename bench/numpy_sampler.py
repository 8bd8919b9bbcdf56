"""A plain collapsed Gibbs sampler of a Dirichlet process mixture, with the priors of `metavox parcellate`.

It visits one row at a time, and weighs all clusters in one NumPy expression. Only the two clusters that a row leaves
and joins are brought up to date. It has no split-merge move, and its concentration stays at 1.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[np.int64]

KAPPA, SCATTER, ROOM = 0.05, 0.5, 256


class Sampler:
    def __init__(self, rows: Floats, labels: Labels, seed: int) -> None:
        self.rows, self.labels = rows, labels.copy()
        self.random = np.random.default_rng(seed)
        width = rows.shape[1]
        self.counts = np.zeros(ROOM)
        self.sums = np.zeros((ROOM, width))
        self.squares = np.zeros((ROOM, width, width))
        # Each cluster's Student t. The one after the last is empty, and stands for a new cluster.
        self.means = np.zeros((ROOM, width))
        self.precisions = np.zeros((ROOM, width, width))
        self.constants = np.zeros(ROOM)
        self.powers = np.zeros(ROOM)
        self.size = int(labels.max()) + 1
        for cluster in range(ROOM):
            own = rows[labels == cluster]
            self.counts[cluster], self.sums[cluster], self.squares[cluster] = len(own), own.sum(0), own.T @ own
            self.refresh(cluster)

    def refresh(self, cluster: int) -> None:
        count, width = self.counts[cluster], self.rows.shape[1]
        kappa, nu = KAPPA + count, width + 2 + count
        mean = self.sums[cluster] / kappa
        scale = (SCATTER * np.eye(width) + self.squares[cluster] - kappa * np.outer(mean, mean)) * (kappa + 1) / kappa
        self.means[cluster] = mean
        self.precisions[cluster] = np.linalg.inv(scale)
        self.powers[cluster] = (nu + 1) / 2
        self.constants[cluster] = (
            math.log(count or 1)
            + math.lgamma((nu + 1) / 2)
            - math.lgamma((nu + 1 - width) / 2)
            - np.linalg.slogdet(scale)[1] / 2
        )

    def add(self, row: Floats, cluster: int, sign: int) -> None:
        self.counts[cluster] += sign
        self.sums[cluster] += sign * row
        self.squares[cluster] += sign * np.outer(row, row)
        self.refresh(cluster)

    def drop(self, cluster: int) -> None:
        """Swaps an empty cluster with the last."""
        self.size -= 1
        for values in (self.counts, self.sums, self.squares, self.means, self.precisions, self.constants, self.powers):
            values[[cluster, self.size]] = values[[self.size, cluster]]
        self.labels[self.labels == self.size] = cluster

    def sweep(self) -> None:
        for index, uniform in enumerate(self.random.random(len(self.rows))):
            row, old = self.rows[index], int(self.labels[index])
            self.add(row, old, -1)
            if self.counts[old] == 0:
                self.drop(old)
            end = self.size + 1
            offsets = row - self.means[:end]
            distances = np.einsum("ki,kij,kj->k", offsets, self.precisions[:end], offsets)
            logs = self.constants[:end] - self.powers[:end] * np.log1p(distances)
            sums = np.cumsum(np.exp(logs - logs.max()))
            new = int(np.searchsorted(sums, uniform * sums[-1]))
            self.size += new == self.size
            self.labels[index] = new
            self.add(row, new, 1)
