import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedcat.processors.emulators.domain import Domain, select_space_filling_subset
from sedcat.processors.models import EMULATED_LIBRARIES
from sedcat.processors.models.libraries import build_builtin_library
from tests.support.libraries import make_grid

GRID = make_grid(range(8), range(6), range(5), range(3))


def is_in_hole(values, points):
    holes = Domain.from_values(values).holes
    return np.any(
        [np.zeros(len(points), bool), *(hole.contains_points(points) for hole in holes)], axis=0
    )


@pytest.mark.parametrize(
    "missing",
    [
        (GRID[:, 0] > 4) & (GRID[:, 1] > 2),
        GRID[:, 0] < GRID[:, 2],
        GRID[:, :3].sum(axis=1) > 11,
        (GRID[:, 0] > 1) & (GRID[:, 0] < 6) & (GRID[:, 1] > 2),
    ],
)
def test_the_holes_of_a_ragged_grid_are_its_missing_cells(missing):
    nearby = GRID + np.random.default_rng(0).uniform(-0.49, 0.49, GRID.shape)
    assert (is_in_hole(GRID[~missing], nearby) == missing).all()


def test_a_plane_skipped_in_one_subgrid_is_interpolated():
    assert not Domain.from_values(GRID[~((GRID[:, 0] == 3) & (GRID[:, 3] == 1))]).holes


@given(st.integers(0, 1000))
def test_variants_of_a_plane_are_merged_and_real_holes_remain(seed):
    rng = np.random.default_rng(seed)
    missing = (GRID[:, 0] > 4) & (GRID[:, 1] > 2)
    values, nearby = GRID.copy(), GRID + rng.uniform(-0.35, 0.35, GRID.shape)
    values[:, 0] += rng.uniform(-0.1, 0.1, (8, 5))[GRID[:, 0].astype(int), GRID[:, 2].astype(int)]
    values[:, 0] -= 1
    nearby[:, 0] -= 1
    assert len(Domain.from_values(values[~missing]).planes[0]) == 8
    assert (is_in_hole(values[~missing], nearby) == missing).all()


def test_close_planes_on_the_same_grid_lines_stay_distinct():
    values = make_grid([0, 1, 1.01, 2], range(5), range(5))[1:]
    assert Domain.from_values(values).planes[0].tolist() == [0, 1, 1.01, 2]


@given(st.integers(0, 1000))
def test_randomly_missing_models_are_not_holes(seed):
    kept = np.random.default_rng(seed).random(len(GRID)) > 0.1
    assert not Domain.from_values(GRID[kept]).holes


@given(st.integers(2, 5), st.integers(5, 3000), st.integers(0, 1000))
def test_random_samples_of_a_box_have_no_holes(n_parameters, n, seed):
    assert not Domain.from_values(np.random.default_rng(seed).random((n, n_parameters))).holes


@pytest.mark.parametrize("name", EMULATED_LIBRARIES)
def test_builtin_libraries_have_no_holes(name):
    assert not Domain.from_values(build_builtin_library(name).values).holes


def test_random_samples_of_a_triangle_have_a_hole():
    points = np.random.default_rng(0).random((6000, 3))
    valid = points[:, 0] < points[:, 1]
    outside = is_in_hole(points[valid], points)
    assert not outside[valid].any()
    assert outside[~valid].mean() > 0.75


def test_a_subset_covers_every_plane_evenly():
    values = make_grid(np.geomspace(1, 1000, 20), range(10), range(10), range(5))
    chosen = select_space_filling_subset(values, 400, seed=0)
    assert len(set(chosen)) == 400
    for column in values[chosen].T:
        counts = np.unique(column, return_counts=True)[1]
        # A random choice would scatter by about the square root of the count.
        assert len(counts) in (20, 10, 5)
        assert counts.std() < 0.5 * counts.mean() ** 0.5
