"""Each operator runs on many copies of a chromosome, and must give just the children its rule allows."""

from itertools import combinations, product

import numpy as np
import pytest

from evoframe import Dataset, build_toolbox

# A head of 3, a tail of 4, a Dc of 4 and 2 constants. The symbols 0 to 6 are functions, and 7 to 9 terminals.
HEAD, TAIL, DC, WIDTH = 3, 7, 11, 13
SETTINGS = {"head": 3, "pool_size": 2}
DISTINCT = list(range(10, 10 + 2 * WIDTH))


@pytest.fixture(scope="module")
def apply():
    overrides = {"representation": {**SETTINGS, "genes": 2}}
    overrides |= {"operators.gep_inversion.rate": 1, "operators.dc_inversion.rate": 1}
    toolbox = build_toolbox("gep", Dataset.of([[1, 2]], [1]), overrides=overrides, seed=0)

    def on_copies(slot, *chromosomes, genes=2):
        parents = [
            np.tile(np.reshape(cells, (genes, WIDTH)), (10_000, 1, 1)).astype(float) for cells in chromosomes
        ]
        children = getattr(toolbox, slot).func.apply(toolbox.search.state.rng, *parents)
        return np.reshape(children, (len(parents), 10_000, -1))

    return on_copies


def kinds(children):
    return set(map(tuple, children[0].tolist()))


def inserted(cells, run, at, end):
    return tuple((cells[:at] + run + cells[at:])[:end] + cells[end:])


def runs(cells, start, end):
    spans = product((0, WIDTH), range(start, end), (1, 2, 3))
    return [cells[gene + first :][:length] for gene, first, length in spans if first + length <= end]


@pytest.mark.parametrize(
    ("slot", "start", "end"),
    [("gep_mutation", 0, TAIL), ("dc_mutation", TAIL, DC), ("constant_mutation", DC, WIDTH)],
)
def test_a_mutation_hits_each_cell_of_its_domain_at_the_published_rate(apply, slot, start, end):
    children = apply(slot, [-5] * 2 * WIDTH).reshape(-1, WIDTH)
    expected = [0.044 * (start <= cell < end) for cell in range(WIDTH)]
    assert (children != -5).mean(axis=0) == pytest.approx(expected, rel=0.12)


def test_mutations_draw_everything_that_is_allowed(apply):
    symbols, indices, constants = (
        apply(f"{kind}_mutation", [-5] * 2 * WIDTH).reshape(-1, WIDTH) for kind in ("gep", "dc", "constant")
    )
    assert set(symbols[:, :HEAD].flat) == {-5, *range(10)}
    assert set(symbols[:, HEAD:].flat) == {-5, 7, 8, 9}
    assert set(indices.flat) == {-5, 0, 1}
    assert np.percentile(constants[constants != -5], [0, 50, 100]) == pytest.approx([-1, 0, 1], abs=0.1)


@pytest.mark.parametrize(("slot", "start", "end"), [("gep_inversion", 0, HEAD), ("dc_inversion", TAIL, DC)])
def test_inversions(apply, slot, start, end):
    spans = [
        (g + a, g + b + 1) for g in (0, WIDTH) for a, b in combinations(range(start, end), 2) if b - a < 3
    ]
    expected = {tuple(DISTINCT[:a] + DISTINCT[a:b][::-1] + DISTINCT[b:]) for a, b in spans}
    assert kinds(apply(slot, DISTINCT)) == expected


@pytest.mark.parametrize(
    ("slot", "source", "target"),
    [("is_transposition", (0, TAIL), (1, HEAD)), ("dc_transposition", (TAIL, DC), (TAIL, DC))],
)
def test_transpositions(apply, slot, source, target):
    choices = product(runs(DISTINCT, *source), (0, WIDTH), range(*target))
    expected = {inserted(DISTINCT, run, gene + at, gene + target[1]) for run, gene, at in choices}
    assert kinds(apply(slot, DISTINCT)) == expected


def test_root_transposition_starts_at_the_next_function_or_does_nothing(apply):
    cells = [7, 1, 8, *DISTINCT[HEAD:]]
    expected = {inserted(cells, cells[1 : 1 + length], 0, HEAD) for length in (0, 1, 2, 3)}
    assert kinds(apply("ris_transposition", cells)) == expected


def test_gene_transposition(apply):
    a, b, c = ([n] * WIDTH for n in range(3))
    assert kinds(apply("gene_transposition", a + b + c, genes=3)) == {(*b, *a, *c), (*c, *a, *b)}


CUTS = [*range(DC), *range(WIDTH, WIDTH + DC), 2 * WIDTH]


@pytest.mark.parametrize(
    ("slot", "spans"),
    [
        ("one_point_recombination", [(cut, 2 * WIDTH) for cut in CUTS[1:-1]]),
        ("two_point_recombination", list(combinations(CUTS, 2))),
        ("gene_recombination", [(0, WIDTH), (WIDTH, 2 * WIDTH)]),
    ],
)
def test_recombinations(apply, slot, spans):
    children = apply(slot, [0] * 2 * WIDTH, [1] * 2 * WIDTH)
    assert (children.sum(axis=0) == 1).all()
    assert kinds(children) == {tuple(a <= cell < b for cell in range(2 * WIDTH)) for a, b in spans}
