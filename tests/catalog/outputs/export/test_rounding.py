import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedcat.outputs.export.cds import FixedWidthField, RoundedCells
from sedcat.outputs.export.labels import format_numbers
from sedcat.outputs.export.rounding import round_values

NONE = np.nan


@pytest.mark.parametrize(
    ("value", "minus", "plus", "typeset"),
    [
        (12.3456, 0.0999, 0.0999, r"12.35\pm0.10"),
        (4591.2, 972.0, 958.0, "4590^{+960}_{-970}"),
        (-0.0004, 0.21, 0.21, r"0.00\pm0.21"),
        (1e-9, 1e-9, 0.052, "0.0000^{+0.0520}_{-0.0000}"),
        (3.21e44, 1.2e43, 1.2e43, r"(3.21\pm0.12)\times10^{44}"),
        (1.23e-9, 1.1e-10, 2e-10, r"(1.23^{+0.20}_{-0.11})\times10^{-9}"),
        (0.0, 0.0, 0.0, "0"),
        (0.04217, NONE, NONE, "0.04217"),
        (59000.1234567, NONE, NONE, "59000.1234567"),
        (1200.0, NONE, NONE, "1200"),
        (2 / 3, NONE, NONE, "0.6667"),
        (1e5 / 3, NONE, NONE, "33333"),
        (1e44 / 3, NONE, NONE, r"3.333\times10^{43}"),
        (np.inf, 1.0, 1.0, ""),
    ],
)
def test_known_roundings(value, minus, plus, typeset):
    assert format_numbers(round_values(*np.array([[value], [minus], [plus]]))) == [typeset]


def test_coordinates_keep_six_decimals():
    rounded = round_values(*np.array([[100 / 3], [NONE], [NONE]]), is_angle=True)
    assert format_numbers(rounded) == ["33.333333"]


def round_trip_field(values, decimals):
    field = FixedWidthField("x", "F", "---", "")
    field.update_format(RoundedCells(values, decimals))
    texts = field.format_cells(RoundedCells(values, decimals))
    assert set(texts.str.len_bytes()) == {field.width}
    return np.array([float(text) for text in texts])


@given(
    st.lists(st.tuples(st.floats(-1e4, 1e4), st.floats(0.1, 1), st.floats(0.1, 1)), min_size=1),
    st.integers(-9, 9) | st.integers(-120, 120),
)
def test_rounding_error_is_below_5_percent_of_uncertainty(rows, power):
    exact = np.array(rows).T * 10.0**power
    *parts, decimals = round_values(*exact)
    for part, truth in zip(parts, exact, strict=True):
        assert np.all(abs(round_trip_field(part, decimals) - truth) <= 0.0501 * exact[1:].min(0))


@given(st.lists(st.tuples(st.integers(-(10**11), 10**11), st.integers(-40, 20)), min_size=1))
def test_short_literals_round_trip_exactly(pairs):
    typed = np.array([float(f"{digits}e{power}") for digits, power in pairs])
    rounded = round_values(typed, typed * NONE, typed * NONE)
    assert round_trip_field(rounded.value, rounded.decimals).tolist() == typed.tolist()
