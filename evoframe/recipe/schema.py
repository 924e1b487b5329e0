"""The keys that the loop itself reads from a recipe. A part's own keys come from its signature."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, StrictBool, ValidationError

from evoframe.errors import RecipeError, unknown
from evoframe.parts.operator import Role
from evoframe.parts.parameters import Count, Positive, Probability, complaint, refuse_truth_as_number

type Stage = Literal["start", "generation", "finish"]
type Natural = Annotated[int, Field(ge=0)]
MAX_POPULATION = 10_000_000
MAX_ISLANDS = 10_000

_false_is_none = BeforeValidator(lambda value: None if value is False else value)  # TOML has no null


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def read(cls, table: Any, where: str) -> Self:
        if not isinstance(table, Mapping):
            raise RecipeError(f"{where} must be a table, not {table!r}")
        if stray := [key for key in table if key not in cls.model_fields]:
            raise RecipeError(f"{where}: {unknown('key', stray[0], cls.model_fields)}")
        try:
            settings = cls.model_validate(table)
        except ValidationError as error:
            key = ".".join([where, *map(str, error.errors()[0]["loc"][:2])]).removeprefix("recipe.")
            raise RecipeError(f"{key}: {complaint(error)}") from None
        for key, value in table.items():
            refuse_truth_as_number(value, getattr(settings, key), f"{where}.{key}")
        return settings


class Sections(Settings):
    description: str = ""
    problem: dict[str, Any] = {}
    representation: dict[str, Any] = {}
    fitness: dict[str, Any] = {}
    population: dict[str, Any] = {}
    stop: dict[str, Any] = {}
    islands: dict[str, Any] = {}
    operators: dict[str, dict[str, Any]] = {}


class PopulationSettings(Settings):
    size: Annotated[Count, Field(le=MAX_POPULATION)] = 100
    elites: Natural = 1
    """The best, which pass unchanged into the next generation."""
    offspring: Annotated[Count, Field(le=MAX_POPULATION)] | None = None
    """How many parents are selected and varied; by default, as many as there are free places."""
    parents_compete: bool = False
    """Whether the old population stands for survival beside its offspring."""
    start: Any = None
    """A solution, or a list of them, to be among the first population."""


class StopSettings(Settings):
    WORK: ClassVar = ("generations", "evaluations", "stagnation")

    generations: Annotated[Natural | None, _false_is_none] = None
    evaluations: Annotated[Count | None, _false_is_none] = None
    stagnation: Annotated[Count | None, _false_is_none] = None
    """Generations in a row without improvement."""
    tolerance: Annotated[float, Field(ge=0)] = 0.0
    """A gain no larger than this is not an improvement."""
    target: Annotated[FiniteFloat | None, _false_is_none] = None
    time: Annotated[Positive | None, _false_is_none] = None


class IslandSettings(Settings):
    count: Annotated[Count, Field(le=MAX_ISLANDS)] = 1
    """Each has a population of the full size."""
    every: Count = 20
    """Generations between migrations."""
    migrants: Natural = 2
    """How many of its best each island copies to the next."""


class StepSettings(Settings):
    SCHEDULE: ClassVar = ("rate", "count", "every", "after_stagnant", "stage", "role", "alongside")

    rate: Probability = 1.0
    """The chance for each genome or pair; for roles that take the best, their share. 0 switches it off."""
    count: Natural | None = None
    """A number of genomes, in place of a share."""
    every: Count = 1
    after_stagnant: Count | None = None
    """Run only each time that this many more generations have passed without improvement."""
    stage: Stage = "generation"
    role: Role | None = None
    """Needed for an unlabelled function, and to use a selection for survival."""
    alongside: bool = False
    """For a breeding operator: work on a thread, with a copy of the memory, while those before it run."""


class FitnessSettings(Settings):
    batch: bool | None = None
    maximise: bool | tuple[bool, ...] | None = None
    noisy: StrictBool | Annotated[int, Field(ge=2, le=MAX_POPULATION)] | None = None
