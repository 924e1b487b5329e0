"""What the page says of one model, or of one formula of a front."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Mask
from evoframe.dataset import Dataset
from evoframe.errors import EvoframeError, FormulaError
from evoframe.formula.exports import excel
from evoframe.formula.groups.panel import Panel
from evoframe.formula.results.display import with_names
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.parts.chart import Chart
from evoframe.parts.problem import Model
from evoframe.report import charts, equation, findings
from evoframe.report.fit import ModelOnData
from evoframe.tables.names import split_header, without_units

MAX_POINTS, FEW_POINTS = 800, 300
MAX_INPUT_CHARTS, FEW_INPUT_CHARTS = 9, 3
MAX_LISTED_INPUTS = 60
_SURELY_DRAWN = 20
_LONGEST_SPARE_EXPORT = 5000
"""Code lists every column, which for a wide table and a whole front comes to megabytes."""
_EXPORTS = {"latex": "LaTeX", "excel": "Excel", "python": "Python", "sympy": "SymPy", "c": "C"}


class Input(NamedTuple):
    name: str
    low: float
    high: float
    share: float | None
    """None if it is not used."""


class Export(NamedTuple):
    title: str
    text: str
    note: str = ""


def plainly(formula: Formula) -> str:
    return str(formula.renamed(without_units(formula.names)))


@dataclass(frozen=True)
class Equation:
    """Columns are typeset without their units, which are stated beside it."""

    left: str
    formula: Formula
    is_chosen: bool

    @cached_property
    def _bare(self) -> list[str]:
        return without_units([self.left, *self.formula.names])

    @property
    def units(self) -> list[tuple[str, str]]:
        headers = [self.left, *self.formula.needed_names]
        return [(name, unit) for name, unit in map(split_header, headers) if unit and name in self._bare]

    @property
    def with_numbers(self) -> list[equation.TypesetEquation]:
        left, *names = self._bare
        constants = {constant.name for constant in self.formula.typical.parameters}
        letters = "".join(letter for letter in "ABCDFGH" if letter not in constants) or "Z"
        return equation.layouts(
            left,
            self.formula.displayed,
            [*names, *self.formula.symbols[len(names) :]],
            self.formula.primitives,
            letters,
        )

    @property
    def with_names(self) -> list[equation.TypesetEquation]:
        left, *names = self._bare
        constants = [constant.name for constant in self.formula.parameters]
        return equation.layouts(
            left, with_names(self.formula), names + constants, self.formula.primitives, "PQRSUVW"
        )

    @property
    def exports(self) -> list[Export]:
        formula, as_typeset = self.formula, self.formula.renamed(self._bare[1:])
        cells = excel.legend(formula.needed_names, formula.names, formula.cells)
        notes = {"latex": "With the digits shown above.", "excel": cells}
        forms = [Export("Text", formula.text)]
        for format, title in _EXPORTS.items():
            try:
                text = as_typeset.to_latex() if format == "latex" else formula.export(format)
                if self.is_chosen or len(text) <= _LONGEST_SPARE_EXPORT:
                    forms.append(Export(title, text.strip(), notes.get(format, "")))
                else:
                    command = f"evoframe export DIR --size {formula.size} --to {format}"
                    forms.append(Export(title, "", f"Too long for this page; use {command}"))
            except FormulaError as error:
                forms.append(Export(title, "", f"Not available: {error}."))
        return forms


@dataclass(frozen=True)
class Rows:
    """The data, with the samples of it that are drawn."""

    data: Dataset
    set_aside: Mask
    labelled: Sequence[int] = ()
    """The columns by which constants vary."""

    @cached_property
    def ranges(self) -> list[tuple[float, float]]:
        return [(float(column.min()), float(column.max())) for column in self.data.columns]

    @cached_property
    def many(self) -> tuple[Dataset, Mask]:
        return self._sample(MAX_POINTS)

    @cached_property
    def few(self) -> tuple[Dataset, Mask]:
        return self._sample(FEW_POINTS)

    def _sample(self, count: int) -> tuple[Dataset, Mask]:
        """Rare outliers are drawn too, which a random sample would miss."""
        data = replace(self.data, row_numbers=np.arange(self.data.rows))
        data = Panel(data, (), self.labelled).few_groups(count).data if self.labelled else data
        drawn = data.spanning_sample(count).row_numbers
        assert drawn is not None
        rows = np.union1d(drawn, np.flatnonzero(self.set_aside)[:_SURELY_DRAWN])
        return self.data.take(rows), self.set_aside[rows]


@dataclass(frozen=True)
class View:
    model: Model
    rows: Rows
    is_chosen: bool = True
    """The others are drawn more sparely, to keep the page small."""

    @cached_property
    def equations(self) -> list[Equation]:
        return [Equation(*pair, self.is_chosen) for pair in self.model.equations().items()]

    @property
    def module(self) -> str:
        """Python for the whole of a model of several equations; empty if it has none."""
        with suppress(EvoframeError):
            return self.model.export("python").strip()
        return ""

    @property
    def exported(self) -> list[Equation]:
        """Exports give what `predict` gives."""
        if not isinstance(model := self.model, FormulaModel):
            return self.equations
        return [Equation(model.output_name, model.predictor(model.formula), self.is_chosen)]

    @property
    def yardsticks(self) -> dict[str, str]:
        return findings.yardsticks(self.model, self.rows.data)

    @cached_property
    def fit(self) -> ModelOnData:
        return ModelOnData(self.model, *(self.rows.many if self.is_chosen else self.rows.few))

    @cached_property
    def own_charts(self) -> list[Chart]:
        return self.model.charts(self.rows.data)

    @property
    def charts(self) -> list[Chart]:
        return self.own_charts or [charts.fit_chart(self.fit), charts.residual_chart(self.fit)]

    @property
    def inputs(self) -> list[Input]:
        """The strongest first."""
        shares, names = self.fit.shares, self.rows.data.names
        order = [*shares, *(column for column in range(len(names)) if column not in shares)]
        return [Input(names[i], *self.rows.ranges[i], shares.get(i)) for i in order[:MAX_LISTED_INPUTS]]

    @property
    def input_charts(self) -> list[Chart]:
        if self.fit.only_input is not None or self.rows.data.target.ndim > 1:
            return []
        fit, most = (
            ModelOnData(self.model, *self.rows.few),
            MAX_INPUT_CHARTS if self.is_chosen else FEW_INPUT_CHARTS,
        )
        numbers = [column for column in self.fit.shares if column not in fit.labelled]
        drawn = [charts.input_chart(fit, column) for column in numbers[:most]]
        return list(map(_without_points, drawn)) if self.own_charts else drawn


def _without_points(chart: Chart) -> Chart:
    """Outcomes such as yes and no cannot be adjusted to other inputs."""
    return chart._replace(series=[series for series in chart.series if series.kind != "points"])


def views_of(model: Model, data: Dataset) -> list[View]:
    """One for each formula of a front, as if it had been chosen."""
    if not isinstance(model, FormulaModel):
        return [View(model, Rows(data, np.zeros(data.rows, np.bool_)))]
    rows = Rows(data, model.are_set_aside(data), sorted({each.column for each in model.formula.varying}))
    views = [View(replace(model, chosen=i, rivals=[], law=""), rows, False) for i in range(len(model.front))]
    views[model.chosen] = View(model, rows)
    return views
