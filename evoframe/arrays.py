"""Names for the array types that signatures use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]

type Memory = dict[str, Array]
"""What a run remembers besides its population. Plain arrays only, so a checkpoint can hold it."""
