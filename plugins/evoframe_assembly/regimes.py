"""What kind of data the search seems to face, judged by its best form. Each kind rewards other work."""

from enum import IntEnum

import numpy as np

from evoframe import Memory
from evoframe_assembly import tuning


class Regime(IntEnum):
    EXACT = 0
    """One more fragment explains much of the error, so some form may fit to the last digit."""
    NOISY = 1
    """The errors look like noise, and a short law may lie under it."""
    EMPIRICAL = 2
    """The best form is long and still rough: no law is in sight, and adding to it is what pays."""


def regime(memory: Memory) -> Regime:
    return Regime(int(memory.get("assembly.regime", 0)))


def note_best(memory: Memory, size: int, unexplained: float, headroom: float) -> None:
    """`headroom` is the share of the best form's error that one more fragment could remove."""
    headroom = (headroom + float(memory.get("assembly.headroom", headroom))) / 2
    long_and_rough = size > tuning.LONGEST_LAW and unexplained > tuning.ROUGH
    if unexplained < tuning.PRECISE or headroom > (tuning.FLAW_IF_ROUGH if long_and_rough else tuning.FLAW):
        found = Regime.EXACT
    else:
        found = Regime.EMPIRICAL if long_and_rough else Regime.NOISY
    memory["assembly.headroom"], memory["assembly.regime"] = np.array(headroom), np.array(int(found))
