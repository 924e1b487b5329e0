"""A fitness for `evoframe run docs/examples/tank.toml`."""

import math


def steel(genome):
    """The surface of a closed cylinder of this radius that holds one cubic metre."""
    (radius,) = genome
    return 2 * math.pi * radius**2 + 2 / radius
