"""The further searches that groups call for, once a run's own has ended."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe.dataset import Dataset
from evoframe.engine.clock import out_of_time
from evoframe.errors import EvoframeError
from evoframe.formula.groups.numbered import is_a_quantity, likeliest_labels
from evoframe.formula.groups.panel import Panel
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.search.nested import nested_search
from evoframe.formula.search.objective import Objective
from evoframe.formula.search.selection import Candidate
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree, Variable, columns_in, with_variables
from evoframe.recipe.layers import DEFAULT

GENERATIONS, STAGNATION = 20, 8
"""Of a search that starts from good formulas."""
SEARCH_SHARE, LABELS_SHARE = 0.4, 0.9
"""Of the time that is left under a limit."""


@dataclass(frozen=True)
class Searches:
    """`settings` are the run's own `[problem]` table, as far as it holds for other rows too."""

    settings: Mapping[str, Any]
    objective: Objective

    def realigned(self, data: Dataset, starts: Sequence[Tree]) -> list[Candidate]:
        """The formulas that a short search finds, the best first."""
        texts = [write(start, data.names, self.objective.primitives) for start in starts]
        stop = {"generations": GENERATIONS, "stagnation": STAGNATION}
        model = self._model(
            data, {"warm_start": texts, "realignments": 0, "validation": None}, stop, SEARCH_SHARE
        )
        found = {
            formula.tree: Candidate(formula.tree, formula.score) for formula in (*model.front, *model.rivals)
        }
        return sorted(found.values(), key=lambda candidate: candidate.score or 0)

    def with_numbers_as_labels(self, panel: Panel, model: FormulaModel) -> FormulaModel:
        """The model by groups, if a column of whole numbers explains more as labels; or else this one."""
        formula, knowledge = model.formula, self.objective.knowledge
        tree = with_variables(formula.tree, {column: Variable(i) for i, column in enumerate(panel.inputs)})
        known = [
            *knowledge.constraints.required,
            *(c for t in knowledge.hints.values() for c in columns_in(t)),
        ]
        if knowledge.units:
            known += np.flatnonzero(np.nan_to_num(knowledge.units.columns).any(axis=1)).tolist()
        if (suspect := likeliest_labels(panel, self.objective, tree, known)) is None or out_of_time():
            return model
        with suppress(EvoframeError):  # what the user knows may need it as a number
            column = panel.inputs[suspect]
            other = self._model(panel.data, {"group": panel.data.names[column]}, {}, LABELS_SHARE)
            by_group = [np.array(each.values) for each in other.formula.varying if each.column == column]
            is_better = (other.formula.score or 0) < (formula.score or 0)
            if by_group and is_better and not is_a_quantity(tree, suspect, by_group):
                return other
        return model

    def _model(
        self, data: Dataset, problem: dict[str, Any], stop: dict[str, Any], share: float
    ) -> FormulaModel:
        problem = {**self.settings, **problem}
        return nested_search(DEFAULT, data, problem, stop, share, seed=0, n_jobs=self.objective.n_jobs)
