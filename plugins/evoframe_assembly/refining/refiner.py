"""From rough guesses to finished forms: fit them all on a few rows, then polish the promising ones."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from evoframe import Clock, Dataset, Floats, Indices, Mask, Memory
from evoframe.formula import Sum
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.normalising import normal, normals
from evoframe_assembly.refining.batches import Batch
from evoframe_assembly.refining.regrouping import regrouped, unbent
from evoframe_assembly.refining.relaxing import Freedom
from evoframe_assembly.refining.snapping import snapped
from evoframe_assembly.regimes import Regime, regime

_TRIED_SLOTS, _COUNT_BITS = 2**14, 8


class Refiner:
    def __init__(self, rng: np.random.Generator, context: Context, memory: Memory, clock: Clock) -> None:
        self._rng, self._context, self._memory, self._clock = rng, context, memory, clock
        self._regime = regime(memory)
        self._noisy, is_empirical = self._regime != Regime.EXACT, self._regime == Regime.EMPIRICAL
        self._trial_fit = tuning.BRIEF_TRIAL_FIT if is_empirical else tuning.TRIAL_FIT
        self._final_fit = tuning.BRIEF_FINAL_FIT if is_empirical else tuning.FINAL_FIT
        memory["assembly.turns"] = turns = np.array(memory.get("assembly.turns", 0) + 1)
        allowance = min(tuning.FIRST_ALLOWANCE + int(turns) * tuning.ALLOWANCE_A_TURN, tuning.LAST_ALLOWANCE)
        if_exact = tuning.COMPLEXITY_A_COLUMN * max(context.features, tuning.FEW_COLUMNS) + allowance
        self._most_complex = tuning.MOST_COMPLEX_IF_NOISY if self._noisy else if_exact

    def refine(
        self, guesses: Iterable[Sum], view: Dataset, keep: int, freedom: Freedom | None = None
    ) -> list[Sum]:
        """Without a `freedom`, each guess gets a random one, and those that were often tried are left out."""
        forms = Batch.of(normals(guesses), self._context)
        rows = np.flatnonzero(forms.complexities <= self._most_complex)
        if freedom is None:
            rows, freedoms = self._with_freedoms(rows)
            novel = self._seldom_tried(forms.skeletons[rows] + freedoms)
            rows, freedoms = rows[novel], freedoms[novel]
        else:
            freedoms = np.full(len(rows), freedom, np.intp)
        trials, lengths = (
            forms.relaxed(rows, freedoms),
            forms.complexities[rows] + tuning.COMPLEXITY_A_FREEDOM * freedoms,
        )
        losses = self._race(trials, lengths, view, tuning.FINALISTS_A_PLACE * keep)
        if not np.isfinite(losses).any() or self._clock.expired:
            return []
        complexities = forms.complexities[rows]
        distinct = self._distinct(losses, lengths)
        losses = np.maximum(losses[distinct], self._context.floor)
        beaten = dominators(losses, lengths[distinct], trials.families[distinct])
        promising = np.lexsort((lengths[distinct], losses, beaten))[:keep]
        if self._noisy:  # a form with round numbers may fit a little worse and still be the better one
            nats = view.rows / 2 * np.log(losses)
            nats += self._context.problem.objective.prior.node_nats * complexities[distinct]
            constants = trials.programs.tunable[distinct].sum(axis=1)
            nats += self._context.constant_nats(losses.min(), view.rows) * constants
            promising = np.union1d(nats.argsort()[:keep], promising[: (keep + 1) // 2])
        found = [trials.form(row) for row in distinct[promising].tolist()]
        straight = normals(other for form in found if (other := unbent(form, self._context)) != form)
        return self.polish(found + straight, view)

    def about_as_good(self, forms: Sequence[Sum], rival: Sum) -> list[Sum]:
        """Those that, once fitted, lose so little against the rival that being shorter could repay it."""
        data, freedoms = self._context.data, np.array([Freedom.NONE] + [Freedom.COEFFICIENTS] * len(forms))
        batch = Batch.of([rival, *forms], self._context).relaxed(np.arange(len(freedoms)), freedoms)
        losses = batch.fitted(data, *self._final_fit)
        allowed = max(losses[0] * (1 + 2 * tuning.MOST_NATS_SAVED / data.rows), self._context.floor)
        rows = np.flatnonzero(np.isfinite(losses) & (losses <= allowed) & (not self._clock.expired))
        return [batch.form(row) for row in rows.tolist() if row]

    def polish(self, forms: Sequence[Sum], view: Dataset | None = None) -> list[Sum]:
        """Fit on all rows and snap, in turns, until nothing more snaps. A `view` serves the first turn."""
        context, finished = self._context, list[Sum]()
        for turn in range(tuning.SNAPPING_ROUNDS + 1):
            batch, forms = Batch.of(filter(None, forms), context), []
            if not len(batch):
                break
            data = view if view and not turn and 2 * view.rows < context.data.rows else context.data
            losses = batch.fitted(data, *self._final_fit)
            rows = np.flatnonzero(np.isfinite(losses))
            rows = rows[losses[rows].argsort(kind="stable")]
            for row in rows[np.unique(batch.skeletons[rows], return_index=True)[1]].tolist():
                is_exact = losses[row] <= tuning.NEARLY_EXACT * context.floor
                is_last = turn == tuning.SNAPPING_ROUNDS or self._clock.expired
                ways = () if is_last else self._ways_to_snap(is_exact, not turn, row == rows[0])
                snaps = [
                    snapped(batch, row, data, losses[row], context, coarse, self._noisy and not is_exact)
                    for coarse in ways
                ]
                snaps = [self._shortened(form) for form in snaps if form]
                forms += snaps
                is_worth_scoring = is_exact or self._regime == Regime.NOISY or (turn and self._noisy)
                if (is_worth_scoring or not snaps) and batch.complexities[row] <= self._most_complex:
                    (finished if data is context.data else forms).append(batch.form(row))
        return list(filter(None, finished))

    def _race(self, trials: Batch, lengths: Indices, view: Dataset, finalists: int) -> Floats:
        """All get a few steps on a few rows, and the best for their length a whole fit. The rest lose."""
        if len(trials) <= 2 * finalists:
            return trials.fitted(view, *self._trial_fit)
        few = view.take(np.arange(0, view.rows, -(-view.rows // tuning.HEAT_ROWS)))
        losses = trials.fitted(few, *tuning.HEAT_FIT)
        rows = self._distinct(losses, lengths)
        beaten = dominators(losses[rows], lengths[rows], trials.families[rows])
        return trials.fitted(view, *self._trial_fit, rows[np.lexsort((losses[rows], beaten))[:finalists]])

    def _with_freedoms(self, rows: Indices) -> tuple[Indices, Indices]:
        """Under noise, each guess is also tried as it stands."""
        choices = np.array(tuning.FREEDOMS_IF_NOISY if self._noisy else tuning.FREEDOMS_IF_EXACT)
        freedoms = choices[self._rng.integers(len(choices), size=len(rows))]
        again = rows[(freedoms != Freedom.NONE) & (self._regime == Regime.NOISY)]
        return np.concatenate([rows, again]), np.concatenate([freedoms, np.zeros_like(again)])

    def _seldom_tried(self, skeletons: Indices) -> Mask:
        """Other starting values may yet help a skeleton, so its chance of another trial only dwindles."""
        tried = self._memory.setdefault("assembly.tried", np.zeros(_TRIED_SLOTS, np.int32))
        tags, slots = np.divmod(skeletons % (_TRIED_SLOTS << 31 - _COUNT_BITS), _TRIED_SLOTS)
        last_tags, counts = np.divmod(tried[slots], 1 << _COUNT_BITS)
        counts *= last_tags == tags
        chosen: Mask = self._rng.random(len(slots)) < tuning.RETRIAL_CHANCE**counts
        tried[slots[chosen]] = ((tags << _COUNT_BITS) + counts + 1)[chosen]
        return chosen

    def _distinct(self, losses: Floats, lengths: Indices) -> Indices:
        """Guesses that reach the same loss have reached the same function: the shortest of each."""
        rows = np.flatnonzero(np.isfinite(losses))
        rows = rows[lengths[rows].argsort(kind="stable")]
        blurred = losses[rows] + self._context.floor * self._rng.random(len(rows))
        return rows[np.unique(np.log(blurred) // tuning.SAME_LOSS, return_index=True)[1]]

    def _ways_to_snap(self, is_exact: bool, is_first_turn: bool, is_best: bool) -> tuple[bool, ...]:
        """Coarsely, finely or both. A coarse snap alone could undo a true but small gain of the best fit."""
        chance = tuning.COARSE_SNAP_IF_NOISY if self._noisy else tuning.COARSE_SNAP_IF_EXACT
        coarse = is_first_turn and self._rng.random() < chance
        return (True, False) if is_exact or (coarse and is_best) else (coarse,)

    def _shortened(self, form: Sum) -> Sum:
        with suppress(ArithmeticError):
            if (shorter := regrouped(form, self._context)) is not form:
                return normal(shorter)
        return form


def dominators(costs: Floats, complexities: Indices, families: Indices) -> Indices:
    """For each form, how many others cost less, are no more complex, and use no other family of functions.

    Without the last rule, forms that imitate everything with `exp` would crowd out the rest.
    """
    beaten = (complexities[:, None] >= complexities) & (costs[:, None] > costs)
    by_kin = (beaten & (families & ~families[:, None] == 0)).sum(axis=1)
    counts: Indices = by_kin + beaten.sum(axis=1) // tuning.STRANGERS_A_DOMINATOR
    return counts
