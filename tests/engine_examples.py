"""A small problem for the engine's tests: the least sum of squares of four numbers."""

import random

import numpy as np

from evoframe import build_toolbox, fitness, operator, run


@fitness()
def sphere(genomes):
    return (genomes**2).sum(axis=1)


@operator("mutate")
def jitter(rng, genomes, *, step: float = 0.3):
    return genomes + rng.normal(0, step, genomes.shape)


RECIPE = {
    "representation": {"use": "reals", "size": 4, "low": -5, "high": 5},
    "fitness": {"use": sphere},
    "population": {"size": 20},
    "stop": {"generations": 10},
    "operators": {"select": {"use": "tournament"}, "mutate": {"use": jitter}},
}


def sphere_toolbox(overrides=None, seed=0):
    return build_toolbox(RECIPE, overrides=overrides, seed=seed)


def run_sphere(overrides=None, seed=0, **options):
    return run(RECIPE, overrides=overrides, seed=seed, **options)


def global_generators():
    """Their whole state. NumPy's key alone changes only once in 624 draws."""
    _, key, *position = np.random.get_state()  # noqa: NPY002
    return random.getstate(), key.tolist(), position
