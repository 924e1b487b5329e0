"""A run's state as plain arrays and JSON values: what checkpoints hold and what travels to workers."""

from typing import Any, NamedTuple

import numpy as np

from evoframe.arrays import Memory
from evoframe.engine.population import Population
from evoframe.engine.search import Record, State
from evoframe.errors import PluginError
from evoframe.parts.representation import Representation

_COUNTERS = ("generation", "evaluations", "stagnation", "history_stride")


class PackedState(NamedTuple):
    values: dict[str, Any]
    arrays: Memory


def pack(state: State, representation: Representation) -> PackedState:
    """The arrays are the state's own, not copies."""
    arrays = {
        **nested("memory", state.memory),
        **nested("population", representation.pack(state.population.genomes)),
        **nested("best", representation.pack(state.best.genomes)),
        **nested("population_traits", state.population.traits),
        **nested("best_traits", state.best.traits),
        "population_costs": state.population.costs,
        "best_costs": state.best.costs,
        "milestone": state.milestone,
        "history": np.array(state.history, dtype=np.float64),
    }
    for name, array in arrays.items():
        if np.asarray(array).dtype.hasobject:
            raise PluginError(
                f"{name} holds Python objects, which checkpoints and islands cannot carry: keep plain arrays "
                f"in memory and traits, and give the representation {representation.name!r} pack and unpack"
            )
    generator: Any = state.rng.bit_generator
    values = {name: int(getattr(state, name)) for name in _COUNTERS}
    # The seed sequence counts the generators that have been spawned from this one.
    return PackedState({**values, "rng": generator.state, "seeds": generator.seed_seq.state}, arrays)


def unpack(packed: PackedState, representation: Representation) -> State:
    values, arrays = packed
    rng = np.random.Generator(np.random.PCG64(np.random.SeedSequence(**values["seeds"])))
    rng.bit_generator.state = values["rng"]
    population, best = (
        Population(
            representation.unpack(within(name, arrays)),
            arrays[f"{name}_costs"],
            within(f"{name}_traits", arrays),
        )
        for name in ("population", "best")
    )
    return State(
        rng,
        within("memory", arrays),
        population,
        best,
        milestone=arrays["milestone"],
        history=[Record(int(row[0]), int(row[1]), *row[2:]) for row in arrays["history"].tolist()],
        **{name: values[name] for name in _COUNTERS},
    )


def nested(group: str, arrays: Memory) -> Memory:
    return {f"{group}/{name}": array for name, array in arrays.items()}


def within(group: str, arrays: Memory) -> Memory:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
