"""Normal equations with a small block for each group and a shared border, solved in linear time."""

from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.groups.panel import GroupingFactor

FLOOR = 1e-13
"""The least curvature in any direction, where each unknown's Jacobian has length 1 at most."""


class Unknowns(NamedTuple):
    """A number for each unknown. The blocks' have shape `(groups, block size)`, or broadcast to it."""

    border: Floats
    blocks: Floats


class Bordered:
    """Least squares in the rows of `border`, and in the rows of `blocks` for each group apart."""

    def __init__(self, border: Floats, blocks: Floats, factor: GroupingFactor, residuals: Floats) -> None:
        sums, size = factor.products(blocks, np.vstack([blocks, border, residuals])), len(blocks)
        self.corner, self.blocks, self.edges = border @ border.T, sums[..., :size], sums[..., size:-1]
        self.pulls = Unknowns(border @ residuals, sums[..., -1])


class Solution:
    """Under normal priors around zero, from which the unknowns now stand at `present`."""

    def __init__(self, system: Bordered, precisions: Unknowns, present: Unknowns, damping: float = 0) -> None:
        def stiffened(matrices: Floats, added: Floats) -> Floats:
            identity = np.eye(len(added))
            return matrices * (1 + damping * identity) + (added + FLOOR) * identity

        self._blocks = stiffened(system.blocks, precisions.blocks)
        # A call of LAPACK for each group costs far more than a division.
        self.inverses = 1 / self._blocks if self._blocks.shape[-1] == 1 else np.linalg.inv(self._blocks)
        self._gains = self.inverses @ system.edges
        """How each group's own unknowns give way to the border's."""
        taken = np.einsum("gki,gkj->ij", system.edges, self._gains)
        strengths, directions = np.linalg.eigh(stiffened(system.corner, precisions.border) - taken)
        self._strengths = np.maximum(strengths, FLOOR)
        self._root = directions / np.sqrt(self._strengths)

        own = system.pulls.blocks - precisions.blocks * present.blocks
        shared = system.pulls.border - precisions.border * present.border
        border = self._root @ ((shared - np.einsum("gki,gk->i", self._gains, own)) @ self._root)
        self.step = Unknowns(border, np.einsum("gkl,gl->gk", self.inverses, own) - self._gains @ border)

    @property
    def log_determinant(self) -> float:
        return float(np.linalg.slogdet(self._blocks)[1].sum() + np.log(self._strengths).sum())

    @property
    def variances(self) -> Unknowns:
        """For noise of variance 1."""
        through_border = ((self._gains @ self._root) ** 2).sum(axis=-1)
        return Unknowns((self._root**2).sum(axis=1), self.inverses.diagonal(0, 1, 2) + through_border)

    @property
    def loadings(self) -> Unknowns:
        """A row for each unknown, whose products are the covariances that concern any one group."""
        strengths, directions = np.linalg.eigh(self._blocks)
        own = directions / np.sqrt(np.maximum(strengths, FLOOR))[:, None]
        border = np.pad(self._root, ((0, 0), (0, own.shape[-1])))
        return Unknowns(border, np.concatenate([-self._gains @ self._root, own], axis=-1))
