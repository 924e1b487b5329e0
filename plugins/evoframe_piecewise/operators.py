"""The operators that search for one formula, split a piece in two, and search a piece again."""

import numpy as np

from evoframe import Array, Clock, Count, Dataset, Memory, operator, to_genomes
from evoframe.formula import (
    Archive,
    Tree,
)
from evoframe_piecewise.breaks import guessed_break, row_losses, settled
from evoframe_piecewise.pieces import Piece, Pieces, Split, pieces_of, replaced

AFRESH_CHANCE = 0.3
"""That a split starts again from the whole table."""
TRIED_FORMULAS = 3
MARGIN = 0.15
"""The share of a new piece's rows, nearest to the guessed break, that its first search leaves out."""


@operator("immigrate", suits="pieces")
def one_piece(
    rng: np.random.Generator,
    count: int,
    *,
    representation: Pieces,
    memory: Memory,
    clock: Clock,
    generations: Count = 12,
) -> Array:
    """Search all rows for one formula, from the best so far. Gives the chosen one, then the simpler ones."""
    problem, found = representation.problem, Archive(memory).front
    starts = [*problem.knowledge.earlier, *found.trees(problem.primitives)]
    model = representation.searched(rng, problem.data, starts, generations, clock)
    return to_genomes(formula.tree for formula in model.front[model.chosen :: -1][:count])


@operator("breed", suits="pieces")
@np.errstate(all="ignore")
def split_piece(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Pieces,
    clock: Clock,
    generations: Count = 4,
    most_pieces: Count = 4,
) -> Array:
    """Break a piece that fits badly, or now and then the whole, and search each side for its own formula."""
    problem, children = representation.problem, []
    for tree in genomes:
        pieces = list(pieces_of(tree, problem.data))
        afresh = len(pieces) >= most_pieces or rng.random() < AFRESH_CHANCE
        piece = Piece((), tree, problem.data) if afresh else _poor_piece(rng, pieces, representation)
        if most_pieces < 2 or not (guess := guessed_break(rng, piece.data, clock)):
            continue
        split = Split(*guess, tree, tree)
        above, below = (
            representation.searched(rng, _far_from(split, side), (), generations, clock).formula.tree
            for side in split.sides(piece.data)
        )
        options = Split(*guess, above, below).tree, above, below
        children += [settled(replaced(tree, piece.path, new), problem.data, problem) for new in options]
    return to_genomes(children)


@operator("breed", suits="pieces")
@np.errstate(all="ignore")
def search_piece(
    rng: np.random.Generator, genomes: Array, *, representation: Pieces, clock: Clock, generations: Count = 8
) -> Array:
    """Search on for the formula of a piece that fits badly, and try it on the neighbouring piece too."""
    problem, children = representation.problem, []
    for tree in genomes:
        if clock.expired:
            break
        piece = _poor_piece(rng, list(pieces_of(tree, problem.data)), representation)
        model = representation.searched(rng, piece.data, [piece.formula], generations, clock)
        options: list[Tree] = [
            replaced(tree, piece.path, f.tree) for f in model.front[model.chosen :: -1][:TRIED_FORMULAS]
        ]
        options.append(replaced(tree, piece.path[:-1], model.formula.tree))
        children += [settled(option, problem.data, problem) for option in options]
    return to_genomes(children)


def _poor_piece(rng: np.random.Generator, pieces: list[Piece], representation: Pieces) -> Piece:
    """One at random, with chances that grow with its loss."""
    pieces = [piece for piece in pieces if piece.data.rows]
    losses = [row_losses(piece.formula, piece.data, representation.problem).sum() for piece in pieces]
    return pieces[int(np.argmax(np.sqrt(losses) / rng.exponential(size=len(pieces))))]


def _far_from(split: Split, side: Dataset) -> Dataset:
    distances = np.abs(side.columns[split.column] - split.threshold)
    return side.take(distances >= np.quantile(distances, MARGIN, method="lower"))
