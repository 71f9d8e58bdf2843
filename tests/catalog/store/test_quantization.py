import numpy as np
import pyarrow as pa
import pytest

from sedcat.store.manifest import Manifest
from sedcat.store.parquet import cast_to_schema
from sedcat.store.quantization import quantize_samples
from sedcat.store.snapshot import Snapshot

SAMPLE_COUNT = 500
DISTRIBUTIONS = {
    "normal": lambda rng, n: rng.normal(11, 0.02, n),
    "uniform": lambda rng, n: rng.uniform(6, 16, n),
    "skewed": lambda rng, n: rng.lognormal(-6, 1.5, n),
    "bimodal": lambda rng, n: rng.normal(0, 0.01, n) + 5 * (rng.random(n) < 0.3),
}


def store_and_read(tmp_path, lists):
    """Return `lists` as the view `posterior_arrays` shows them after quantisation."""
    labels = {"key": ["k"] * len(lists), "parameter": [f"{i:04}" for i in range(len(lists))]}
    rows = cast_to_schema("posterior_arrays", pa.table(labels | {"samples": list(lists)}))
    current = {"key": ["k"], "object": ["o"], "model": ["m"], "outdated": [False]}
    with Snapshot(tmp_path, Manifest()) as snapshot:
        snapshot.override_view("stored.posterior_arrays", quantize_samples(rows, "samples"))
        snapshot.override_view("internal.current", pa.table(current))
        decoded = snapshot.fetch_arrow("SELECT samples FROM posterior_arrays ORDER BY parameter")
    return np.array(decoded["samples"].to_pylist(), dtype="f4")


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_quantiles_move_by_less_than_their_sampling_error(tmp_path, name):
    rng = np.random.default_rng(0)
    samples = np.array([DISTRIBUTIONS[name](rng, SAMPLE_COUNT) for _ in range(100)], dtype="f4")
    decoded = store_and_read(tmp_path, samples)
    exact, rounded = (np.quantile(x, [0.16, 0.5, 0.84], axis=1) for x in (samples, decoded))
    assert ((rounded - exact).std(axis=1) < 0.7 * exact.std(axis=1)).all()
    np.testing.assert_allclose(decoded.min(axis=1), samples.min(axis=1), rtol=1e-6)
    np.testing.assert_allclose(decoded.max(axis=1), samples.max(axis=1), rtol=1e-6)


def test_a_lower_bound_of_zero_is_exact(tmp_path):
    samples = np.random.default_rng(0).normal(0.1, 0.2, (100, SAMPLE_COUNT)).clip(0).astype("f4")
    assert (store_and_read(tmp_path, samples).min(axis=1) == 0).all()


def test_integers_constants_and_infinities_are_exact(tmp_path):
    integers = np.random.default_rng(0).integers(0, 25, SAMPLE_COUNT)
    with_infinity = np.append(np.linspace(0, 1, SAMPLE_COUNT - 1), -np.inf)
    samples = np.array([integers, np.full(SAMPLE_COUNT, 0.3), with_infinity], dtype="f4")
    np.testing.assert_array_equal(store_and_read(tmp_path, samples), samples)
