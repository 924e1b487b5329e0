"""The problem of fitting one formula."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evoframe import Count, Dataset, Floats, FormulaError, Memory, RecipeError
from evoframe.formula import (
    CONSTANT,
    STANDARD,
    VARIABLE,
    FormulaModel,
    FormulaProblem,
    Loss,
    PrimitiveSource,
    Programs,
    fit_parameters,
    given_model,
    read_guess,
)


class GivenFormula(FormulaProblem):
    """Fit `formula`. Each name in it that is not a column is a parameter, and may appear more than once."""

    always_allowed = STANDARD.names

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        formula: str = "",
        primitives: Sequence[PrimitiveSource] = (),
        loss: str | Loss | Callable[[Floats, Floats], Any] = "squared",
        units: Mapping[str, Any] | bool = True,
        validation: Path | None = None,
        search_rows: Count | None = None,
    ) -> None:
        if not formula:
            raise RecipeError("problem.formula: give the formula to fit, such as a*x/(b + x)")
        if loss == "auto":
            raise RecipeError("problem.loss: name a loss for a given formula; only a search can choose one")
        super().__init__(
            data,
            n_jobs,
            primitives=primitives,
            loss=loss,
            units=units,
            validation=validation,
            search_rows=search_rows,
        )
        self.text, names = formula, self.data.names
        self.tree, self.parameters = read_guess(formula, names, self.primitives, self.data.other_names)
        if len(self.parameters) > self.all_data.rows:
            raise FormulaError(f"{len(self.parameters)} parameters need at least as many rows")
        self._program = self.programs([self.tree])
        codes, values = self._program.codes[0], self._program.values[0]
        self._slots = ((codes == VARIABLE) & (values >= len(names))).nonzero()[0]
        self._ties = values[self._slots].astype(np.intp) - len(names)
        codes[self._slots] = CONSTANT

        if not self.constraints.permit(self.with_values(np.ones((1, len(self.parameters)))))[0]:
            if isinstance(units, Mapping):
                raise FormulaError(f"no units of its parameters make {formula!r} agree with the given ones")
            self.constraints.units = None  # the user's own formula counts for more than the headers
        self.constraints.any = self.constant_will_do = False

    def with_values(self, parameters: Floats) -> Programs:
        """The formula with each row of values."""
        programs = self._program[np.zeros(len(parameters), np.intp)]
        programs.values[:, self._slots] = parameters[:, self._ties]
        return programs

    def fitted(
        self, starts: Floats, data: Dataset, iterations: int, tolerance: float
    ) -> tuple[Floats, Floats]:
        """The parameters that each start leads to, and their losses."""
        options = {"loss": self.loss, "iterations": iterations, "tolerance": tolerance, "n_jobs": self.n_jobs}
        return fit_parameters(self.tree, starts, data, self.primitives, **options)

    def description_lengths(self, programs: Programs, misfits: Floats) -> Floats:
        """Every candidate is the same formula, so only its errors count."""
        nats: Floats = 0.5 * self.data.rows * np.log(np.maximum(misfits, self.exact_loss) / self.baseline)
        return nats

    def model(self, memory: Memory) -> FormulaModel:
        found = self.found(memory)
        if not len(found):
            raise FormulaError(f"no values were found that give {self.text!r} a finite loss on every row")
        best = np.empty((1, len(self.parameters)))
        best[0, self._ties] = found.values[0, self._slots]
        best, _ = self.fitted(best, self.data, iterations=1000, tolerance=0)
        if self.all_data is not self.data:
            best, _ = self.fitted(best, self.final_data, iterations=10, tolerance=1e-8)
        tree = self.with_values(best).tree(0, self.primitives)
        return given_model(self, tree, (self.parameters, self._ties.tolist()))
