"""One fit, from an object's data to its stored rows."""

import time

import numpy as np

from sedcat.processors.contract import Rows
from sedcat.processors.fits.data import FitData, Observations, prepare_data
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.fits.results.summaries import summarise_fit
from sedcat.processors.fits.solution import solve_with_outlier


def fit(model: SedModel, observations: Observations, seed: int) -> Rows:
    return fit_prepared_data(model, prepare_data(observations, model.fit, model.cosmology), seed)


def fit_prepared_data(model: SedModel, data: FitData, seed: int) -> Rows:
    start = time.thread_time()
    rng = np.random.default_rng(seed)
    rows = summarise_fit(solve_with_outlier(Likelihood(model, data), rng))
    rows["evidences"]["seconds"] = [time.thread_time() - start]
    return rows
