"""What a formula search leaves behind: a front, and the formula chosen from it."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
lazy from pydantic import TypeAdapter

from evoframe.arrays import Floats, Mask
from evoframe.dataset import Dataset
from evoframe.errors import DataError, EvoframeError
from evoframe.formula.knowledge.vocabulary import PrimitiveSource
from evoframe.formula.loss import Loss
from evoframe.formula.results import display
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.mixture import mixed_interval
from evoframe.formula.results.saved_primitives import primitive_plugins, saved_primitives
from evoframe.formula.tree import columns_in
from evoframe.parts.problem import Model

_LOSS_NAMES = {
    "squared": (("Typical error", "Held-out error", "Validation error"), 0.5),
    "relative": (("Relative error %", "Held-out error %", "Validation error %"), 0.5),
}
"""What a loss on the fitted, held-out and validation rows is called, after raising it to a power."""
_PLAIN: dict[str, Any] = {
    "law": str,
    "notes": list[str],
    "noise": str,
    "set_aside": list[int],
    "ranges": list[tuple[float, float]],
    "next_measurement": dict[str, float],
}
"""The entries that are saved as they are, and their types."""


@dataclass
class FormulaModel(Model):
    """A front of formulas, and the one chosen from it."""

    name = "formula"

    front: list[Formula]
    """Simplest first; each fits better than the one before."""
    chosen: int
    target_name: str
    baseline: Formula | None = None
    """The best constant: under the squared loss, the mean."""
    loss_name: str = "squared"
    loss_note: str = ""
    """The same as `noise`, if the search fitted the noise and found it uneven or found outliers."""
    _: KW_ONLY
    noise: str = ""
    """In plain words, with the rows that were set aside."""
    set_aside: list[int] = field(default_factory=list)
    """The outliers' numbers in the file, or their indices in the arrays."""
    ranges: list[tuple[float, float]] = field(default_factory=list)
    """Each input's least and greatest value in the fit."""
    rivals: list[Formula] = field(default_factory=list)
    """Other formulas that the data cannot tell from the chosen one, the likeliest first."""
    next_measurement: dict[str, float] = field(default_factory=dict)
    """The inputs at which one more row would best separate them."""
    hints: dict[str, Formula] = field(default_factory=dict)
    """Each hint's best fit, by its text."""
    law: str = ""
    """The chosen formula's name, if it has one."""
    notes: list[str] = field(default_factory=list)
    """Whatever else its user should know, in sentences."""

    def __post_init__(self) -> None:
        self.front, self.names = display.FormulaList(self.front, self.formula), self.formula.names
        self.encodings = self.formula.encodings

    @property
    def formula(self) -> Formula:
        return self.front[self.chosen]

    @property
    def needed_names(self) -> tuple[str, ...]:
        return self.formula.needed_names

    @property
    def doubt(self) -> str:
        """Why the chosen formula is no better than the target's mean; empty if it is better."""
        formula, baseline = self.formula, self.baseline
        if baseline is None or baseline.r2 == 1:
            return ""
        if not self.needed_names:
            return f"Nothing beats the mean: no formula that was found explains {self.target_name}."
        for rows, own, other in (
            ("the validation table", formula.validation, baseline.validation),
            ("held-out rows", formula.held_out, baseline.held_out),
            ("the fitted rows", formula.loss, baseline.loss),
        ):
            if own is not None and other is not None and own >= other:
                return f"The formula does not beat the mean of {self.target_name} on {rows}."
        return ""

    @property
    def left_side(self) -> str:
        """What its formulas give."""
        return self.target_name

    def __str__(self) -> str:
        return f"{self.left_side} = {self.formula}"

    def predictor(self, formula: Formula) -> Formula:
        """The formula for what `predict` would give with this member of the front."""
        return formula

    def predict(self, X: ArrayLike) -> Floats:
        return self.formula.predict(X)

    def interval(self, X: ArrayLike, level: float = 0.95, weights: Any = None) -> tuple[Floats, Floats]:
        """It allows for the rivals, each on the rows where X has the columns that it needs."""
        lower, upper = self.formula.interval(X, level, weights)
        members, chances = [(lower, self.formula.predict(X), upper)], [self.formula.probability or 1.0]
        for rival in self.rivals:
            with suppress(EvoframeError):
                below, above = rival.interval(X, level, weights)
                members.append((below, rival.predict(X), above))
                chances.append(rival.probability or 0.0)
        return mixed_interval(members, chances, level) if members[1:] else (lower, upper)

    def outside(self, X: ArrayLike) -> Mask:
        used = columns_in(self.formula.tree) if self.ranges else []
        least, most = np.array(self.ranges).reshape(-1, 2)[used].T
        rows = self.formula.rows(X)[:, used]
        return np.asarray(((rows < least) | (rows > most)).any(axis=1))

    def in_new_groups(self, X: ArrayLike) -> Mask:
        return self.formula.in_new_groups(X)

    def validated(self, data: Dataset, loss: Loss) -> Self:
        """A copy in which each formula has its loss on rows that took no part in the fit or the choice."""
        if data.names != self.names or data.target.ndim != 1:
            raise DataError(f"the validation table needs one target and the columns {', '.join(self.names)}")
        if self.loss_note and loss.name == "relative" and data.target.any():
            data = data.take(data.target != 0)  # the user did not ask for a loss that divides by zero
        loss.check(data.target)

        def scored(formula: Formula) -> Formula:
            mean = loss.mean(data.target, formula.predict(data.columns.T), data.weights)
            return replace(formula, validation=float(mean))

        return self.with_each(scored)

    def with_each(self, changed: Callable[[Formula], Formula]) -> Self:
        """A copy in which every formula is changed."""
        return replace(
            self,
            front=list(map(changed, self.front)),
            baseline=self.baseline and changed(self.baseline),
            rivals=list(map(changed, self.rivals)),
            hints={text: changed(formula) for text, formula in self.hints.items()},
        )

    def summary(self) -> dict[str, Any]:
        members = [display.summary(formula) for formula in self.front]
        verdict = {"loss_name": self.loss_name, "loss_note": self.loss_note, "beats_mean": not self.doubt}
        hints = [{"hint": text, **display.summary(formula)} for text, formula in self.hints.items()]
        others = {"front": members, "rivals": list(map(display.summary, self.rivals)), "hints": hints}
        notes = {
            key: getattr(self, key) for key in ("law", "notes", "noise", "set_aside", "next_measurement")
        }
        return {"target": self.target_name, **members[self.chosen], **verdict, **notes, **others}

    def are_set_aside(self, data: Dataset) -> Mask:
        """For each row of the data that it was fitted to."""
        numbers, marked = data.numbered().row_numbers, np.zeros(data.rows, np.bool_)
        errors = np.abs(self.predict(data.columns.T) - data.target) if self.set_aside else marked
        for number, count in Counter(self.set_aside).items():
            rows = np.flatnonzero(numbers == number)  # stacked sheets share their numbers
            marked[rows[errors[rows].argsort()[-count:]]] = True
        return marked

    def yardsticks(self, data: Dataset) -> dict[str, float]:
        formula, figures = self.formula, dict[str, float]()
        if self.set_aside:  # its own figures are over all rows, where one wild value can drown the rest
            figures = super().yardsticks(data.take(~self.are_set_aside(data)))
            figures = {name.replace("R²", "R² without outliers"): value for name, value in figures.items()}
            formula = replace(formula, loss=None, held_out=None, r2=None)
        elif self.loss_name != "squared" or formula.loss is None:
            figures["Typical error"] = super().yardsticks(data)["Typical error"]
        names, power = _LOSS_NAMES.get(self.loss_name, (("Loss", "Held-out loss", "Validation loss"), 1))
        losses = zip(names, (formula.loss, formula.held_out, formula.validation), strict=True)
        figures |= {name: loss**power for name, loss in losses if loss is not None}
        return figures if formula.r2 is None else figures | {"R²": formula.r2}

    def overview(self) -> list[dict[str, str]]:
        return display.overview(self.front, self.chosen, bool(self.set_aside))

    def neighbours(self) -> list[int]:
        """By score, since the closest fit of the next size may be a wild imitation."""
        sides = range(self.chosen - 1, -1, -1), range(self.chosen + 1, len(self.front))
        best = (min(side, key=lambda place: self.front[place].score or 0) for side in sides if side)
        return sorted([self.chosen, *best])

    def remarks(self) -> list[str]:
        rivals = display.notable(self.rivals)
        texts = (
            self.doubt,
            *self.notes,
            self.law and f"Known form: {self.law}.",
            self.noise or self.loss_note,
            display.constants_paragraph(self.formula),
            *display.group_paragraphs(self.formula),
            display.rivals_paragraph(self.formula, rivals),
            display.next_measurement(self.next_measurement if rivals else {}),
            display.hints_paragraph(self.formula, self.hints),
        )
        return [text for text in texts if text]

    def equations(self) -> dict[str, Formula]:
        return {self.left_side: self.formula}

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.target_name,
            "chosen": self.chosen,
            "front": [formula.to_json() for formula in self.front],
            "baseline": self.baseline and self.baseline.to_json(),
            "loss": self.loss_name,
            "loss_note": self.loss_note,
            "rivals": [rival.to_json() for rival in self.rivals],
            "hints": {text: hint.to_json() for text, hint in self.hints.items()},
            **{key: getattr(self, key) for key in _PLAIN},
            "plugins": primitive_plugins([*self.front, *self.rivals, *self.hints.values()]),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any], primitives: Sequence[PrimitiveSource] = ()) -> Self:
        """`primitives` are those that were passed to the fit directly, since a saved file holds no code."""
        match saved:
            case {"target": str(target), "chosen": int(chosen), "front": list(front)} if (
                0 <= chosen < len(front)
            ):
                known = saved_primitives(saved.get("plugins", {}), primitives)
                baseline = Formula.from_json(saved["baseline"]) if saved.get("baseline") else None
                formulas = [Formula.from_json(member, known) for member in front]
                loss = str(saved.get("loss", "squared")), str(saved.get("loss_note", ""))
                rivals = [Formula.from_json(rival, known) for rival in saved.get("rivals", [])]
                hints = {
                    text: Formula.from_json(hint, known) for text, hint in saved.get("hints", {}).items()
                }
                plain = {
                    key: TypeAdapter(kind).validate_python(saved[key])
                    for key, kind in _PLAIN.items()
                    if key in saved
                }
                return cls(formulas, chosen, target, baseline, *loss, rivals=rivals, hints=hints, **plain)
        raise DataError("the saved model is damaged: it needs a target, a front and the chosen member")
