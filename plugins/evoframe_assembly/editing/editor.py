"""Evolves a pool of flat programs for a subproblem, and reads its few finds back as whole forms."""

import math
from collections.abc import Sequence

import numpy as np

from evoframe import Dataset, Floats, Indices
from evoframe.formula import Block, Factor, Sum, Term, Variable, form_size, from_tree, group, to_tree
from evoframe_assembly import tuning
from evoframe_assembly.editing.pool import Pool
from evoframe_assembly.forms import alone, columns_in, substituted
from evoframe_assembly.fragments.atoms import recurring, relevance
from evoframe_assembly.refining.batches import Batch, values_of
from evoframe_assembly.subproblems import Subproblem, divided, part_of, transformed, whole
from evoframe_assembly.task import Task


class Editor:
    """Each of its ways takes the form to work on, and the broods that it may spend."""

    def __init__(self, task: Task, rows: int) -> None:
        self._task, self._rng, self._context = task, task.rng, task.context
        self._smooths = task.noisy and task.context.data.rows > tuning.MOST_NOISY_ROWS
        """A few of many noisy rows would hide what the host has learnt from all, so its values stand in."""
        self._view = task.view(rows, rows if self._smooths else tuning.MOST_NOISY_ROWS)

    def for_the_whole(self, host: Sum, others: Sequence[Sum], broods: int) -> list[Sum]:
        part = self._whole(host)
        return self._evolved(part, self._bases(part, host), others, tuning.WHOLE_SIZE, broods)

    def for_a_part(self, host: Sum, broods: int) -> list[Sum]:
        part = part_of(self._rng, host, self._view, self._context, self._task.noisy)
        for piece in self._pieces(part.old):
            if self._is_function_of(part, piece):
                return self._as_curve(part, piece, broods)
        return self._evolved(part, self._bases(part, part.old), [part.old], tuning.PART_SIZE, broods)

    def for_a_piece(self, host: Sum, broods: int) -> list[Sum]:
        """As the powers of one of its terms times a function of one piece, if the target is such a thing."""
        everything, term = self._whole(host), host[self._rng.integers(len(host))]
        for piece in self._pieces(host):
            own = columns_in(piece.terms)
            outside = tuple(
                Factor(base, round(2 * power) / 2)
                for base, power, _ in term.factors
                if isinstance(base, int) or own.isdisjoint(columns_in(alone(base)))
            )
            if self._is_function_of(part := divided(everything, outside, self._view, self._context), piece):
                return self._as_curve(part, piece, broods)
        return self.for_a_part(host, broods)

    def _as_curve(self, part: Subproblem, piece: Block, broods: int) -> list[Sum]:
        return self._evolved(part, [piece], [], tuning.CURVE_SIZE, tuning.CURVE_EFFORT * broods)

    def _pieces(self, form: Sum) -> list[Block]:
        """Those in several columns, the shortest first: a longer one may hold the whole imitation."""
        pieces = dict.fromkeys(recurring(form, self._context, self._task.memory))
        joint = (piece for piece in pieces if len(columns_in(piece.terms)) > 1)
        return sorted(joint, key=lambda piece: form_size(piece.terms))[: tuning.MOST_PIECES]

    def _is_function_of(self, part: Subproblem, piece: Block) -> bool:
        """Whether its values fall on one curve: each near the line between its neighbours along the piece."""
        along = values_of(piece.terms, self._view, self._context)
        x, y = np.sort(along), part.smooth[along.argsort()]
        between = y[:-2] + (y[2:] - y[:-2]) * (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
        return len(y) > 2 and _typical(y[1:-1] - between) < tuning.ON_ONE_CURVE * _typical(y - np.median(y))

    def _whole(self, host: Sum) -> Subproblem:
        return whole(self._view, host if self._task.noisy else (), self._context)

    def _bases(self, part: Subproblem, host: Sum) -> list[int | Block]:
        """What a leaf may be, the likelier more often: a column, or sometimes a piece of the host."""
        rng, context, memory = self._rng, self._context, self._task.memory
        chances = relevance(context, memory, columns_in(part.old))
        bases: list[int | Block] = rng.choice(len(chances), tuning.LEAF_DRAWS, p=chances).tolist()
        if (pieces := recurring(host, context, memory)) and rng.random() < tuning.PIECES_CHANCE:
            bases += [pieces[i] for i in rng.integers(len(pieces), size=tuning.PIECES)] * tuning.DRAWS_A_PIECE
        return bases

    def _evolved(
        self, part: Subproblem, bases: list[int | Block], founders: Sequence[Sum], size: float, broods: int
    ) -> list[Sum]:
        """Given broods enough, mostly afresh: an imitation seldom leads to the truth by small steps."""
        rng, context = self._rng, self._context
        if broods >= tuning.PART_BROODS and rng.random() < tuning.AFRESH_CHANCE:
            part, founders = transformed(rng, part, context), []
        leaves, atoms = self._leaves(bases)
        trees = [*map(Variable, np.unique(leaves).tolist()), *(to_tree(f, context.allowed) for f in founders)]
        pool = Pool(trees, self._rows(part, atoms), context)
        size *= rng.lognormal(0, tuning.SIZE_LUCK)
        while broods and not self._task.clock.expired:
            pool.breed(rng, leaves, size)
            broods = min(broods - 1, tuning.SHORTENING_BROODS) if pool.is_exact else broods - 1
        spelt = dict(enumerate(atoms, context.features))
        return [part.put(substituted(from_tree(tree), spelt)) for tree in pool.finds()]

    def _leaves(self, bases: list[int | Block]) -> tuple[Indices, list[Block]]:
        """Each base's column. Pieces, and columns scaled to within a decade of 1, follow ours as atoms."""
        atoms, columns = list[Block](), dict[int | Block, int]()
        for base in dict.fromkeys(bases):
            decades = math.trunc(self._context.log_scale(base) / math.log(10))
            if isinstance(base, int) and not decades:
                columns[base] = base
            else:
                columns[base] = self._context.features + len(atoms)
                atoms.append(group(Term(10.0**-decades, bool(decades), (Factor(base),))))
        return np.array([columns[base] for base in bases]), atoms

    def _rows(self, part: Subproblem, atoms: list[Block]) -> Dataset:
        view, weights = self._view, part.root_weights**2
        if not 0 < weights.sum() < np.inf:
            raise ArithmeticError
        values = Batch.of(map(alone, atoms), self._context).values(view)
        columns = np.vstack([view.columns[: self._context.features], values])
        target = part.smooth if self._smooths else part.target
        return Dataset(columns, target, weights, view.names).take(weights > 0)


def _typical(errors: Floats) -> float:
    return float(np.median(np.abs(errors)))
