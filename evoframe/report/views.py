"""What the page says of one model, or of one formula of a front."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from evoframe.dataset import Dataset
from evoframe.errors import FormulaError
from evoframe.formula.exports import excel
from evoframe.formula.knowledge.headers import split_header
from evoframe.formula.results.display import with_names
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.parts.chart import Chart
from evoframe.parts.problem import Model
from evoframe.report import charts, equation, findings
from evoframe.report.fit import Fit

MAX_POINTS, FEW_POINTS = 800, 300
MAX_INPUT_CHARTS, FEW_INPUT_CHARTS = 9, 3
MAX_LISTED_INPUTS = 60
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


@dataclass(frozen=True)
class Equation:
    """Columns are typeset without their units, which are stated beside it."""

    left: str
    formula: Formula

    @cached_property
    def _bare(self) -> list[str]:
        headers = [self.left, *self.formula.names]
        bare = [split_header(header)[0] for header in headers]
        uses = Counter(bare)
        return [name if uses[name] == 1 else header for name, header in zip(bare, headers, strict=True)]

    @property
    def units(self) -> list[tuple[str, str]]:
        headers = [self.left, *self.formula.needed_names]
        return [(name, unit) for name, unit in map(split_header, headers) if unit and name in self._bare]

    @property
    def with_numbers(self) -> list[equation.Layout]:
        left, *names = self._bare
        return equation.layouts(left, self.formula.displayed, names, self.formula.primitives, "ABCDFGH")

    @property
    def with_names(self) -> list[equation.Layout]:
        left, *names = self._bare
        constants = [constant.name for constant in self.formula.constants]
        return equation.layouts(
            left, with_names(self.formula), names + constants, self.formula.primitives, "PQRSUVW"
        )

    @property
    def exports(self) -> list[Export]:
        formula, as_typeset = self.formula, replace(self.formula, names=tuple(self._bare[1:]))
        cells = excel.legend(formula.tree, formula.names, formula.cells)
        notes = {"latex": "With the digits shown above.", "excel": cells}
        forms = [Export("Text", formula.text)]
        for format, title in _EXPORTS.items():
            try:
                text = as_typeset.to_latex(formula.digits) if format == "latex" else formula.export(format)
                forms.append(Export(title, text.strip(), notes.get(format, "")))
            except FormulaError as error:
                forms.append(Export(title, "", f"Not available: {error}."))
        return forms


@dataclass(frozen=True)
class View:
    model: Model
    data: Dataset
    is_chosen: bool = True
    """The others are drawn more sparely, to keep the page small."""

    @cached_property
    def equations(self) -> list[Equation]:
        return [Equation(*pair) for pair in self.model.equations().items()]

    @property
    def yardsticks(self) -> dict[str, str]:
        return findings.yardsticks(self.model, self.data)

    @cached_property
    def fit(self) -> Fit:
        return Fit(self.model, self.data.spanning_sample(MAX_POINTS if self.is_chosen else FEW_POINTS))

    @cached_property
    def own_charts(self) -> list[Chart]:
        return self.model.charts(self.data)

    @property
    def charts(self) -> list[Chart]:
        return self.own_charts or [charts.fit_chart(self.fit), charts.residual_chart(self.fit)]

    @property
    def inputs(self) -> list[Input]:
        """The strongest first."""
        shares, columns = self.fit.shares, self.data.columns
        order = [*shares, *(column for column in range(len(columns)) if column not in shares)]
        return [
            Input(self.data.names[column], columns[column].min(), columns[column].max(), shares.get(column))
            for column in order[:MAX_LISTED_INPUTS]
        ]

    @property
    def input_charts(self) -> list[Chart]:
        if self.fit.only_input is not None or self.data.target.ndim > 1:
            return []
        fit = Fit(self.model, self.data.spanning_sample(FEW_POINTS))
        most = MAX_INPUT_CHARTS if self.is_chosen else FEW_INPUT_CHARTS
        return [charts.input_chart(fit, column) for column in list(self.fit.shares)[:most]]


def views_of(model: Model, data: Dataset) -> list[View]:
    """One for each formula of a front, as if it had been chosen."""
    if isinstance(model, FormulaModel):
        return [
            View(replace(model, chosen=place), data, place == model.chosen)
            for place in range(len(model.front))
        ]
    return [View(model, data)]
