"""The evidence from counts and from successes out of trials, whose means set their variances."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.evidence.likelihood import NOISE_PARAMETER_NATS, Likelihood
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.loss import Loss


class DiscreteLikelihood(Likelihood):
    """Half the deviance, and a Laplace term for each constant. A row of weight 2 counts as two rows.

    Counts and shares may scatter more or less than their means imply. That dispersion is a noise parameter
    like any other, and enters by the extended quasi-likelihood. Single trials cannot show any.
    """

    def __init__(self, data: Dataset, loss: Loss, digits: float) -> None:
        super().__init__(data, {loss: 0.0}, False, digits)
        self._loss, self._may_disperse = loss, not np.isin(data.target, (0, 1)).all()
        self._observations = data.rows if self._may_disperse else max(float(data.weights.sum()), 1.0)
        mean = np.full((1, data.rows), np.average(data.target, weights=data.weights))
        self._null_deviance = float(self._deviances(loss.link(mean))[0])

    @np.errstate(all="ignore")
    def nats(self, predictions: Floats, constants: Floats) -> Floats:
        deviances = self._deviances(predictions)
        nats = self._nats_given(deviances, constants, np.ones(len(deviances)))
        if self._may_disperse:
            dispersed = self._nats_given(
                deviances, constants, self._dispersions(predictions, deviances, constants)
            )
            nats = np.fmin(nats, dispersed + NOISE_PARAMETER_NATS)
        return np.where(np.isfinite(nats) & np.isfinite(predictions).all(axis=1), nats, np.inf)

    def noise(self, prediction: Floats, constants: int) -> Noise:
        errors = np.abs(self._loss.response(prediction) - self.data.target)
        is_exact = self._may_disperse and bool((errors <= self.tolerances).all())
        return Noise.throughout(self.data, self._loss)._replace(is_exact=is_exact)

    @np.errstate(all="ignore")
    def _deviances(self, predictions: Floats) -> Floats:
        return 2 * self._loss.deviance(self.data.target, predictions) @ self.data.weights

    def _dispersions(self, predictions: Floats, deviances: Floats, constants: Floats) -> Floats:
        """As near to 1 as the deviance and Pearson's statistic allow, since small counts bias either."""
        pearson = np.nan_to_num(self._loss.residuals(self.data.target, predictions)) ** 2 @ self.data.weights
        spare = self.data.rows - constants
        least, most = np.sort([deviances, pearson], axis=0) / np.where(spare >= 2, spare, np.nan)
        return np.asarray(np.maximum(np.clip(1, least, most), self._least_variance))

    def _nats_given(self, deviances: Floats, constants: Floats, dispersions: Floats) -> Floats:
        signals = np.log(np.maximum(self._null_deviance / (self._observations * dispersions), 1))
        digits = constants * math.log(self._observations) + self._digits * constants * signals
        nats: Floats = (deviances / dispersions + self.data.rows * np.log(dispersions) + digits) / 2
        return nats


def likelihood_of(data: Dataset, loss: Loss | None, digits: float) -> Likelihood:
    """For the noise that a loss suits or, without one, for whichever the errors show."""
    if loss and loss.knows_variance(data.target):
        return DiscreteLikelihood(data, loss, digits)
    return Likelihood.of(data, loss, digits)
