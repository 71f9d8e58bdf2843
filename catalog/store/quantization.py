"""Uniform scalar quantisation of posterior samples, with a step below their sampling error."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Steps across the shortest interval that holds a quarter of a row's samples, for 500 samples.
# For a normal distribution the step is 0.1 sigma, and the rms rounding error 0.03 sigma.
STEPS_PER_QUARTER = 6
MAX_STEP_COUNT = 32_000
MEDIAN_CODE = 128


def quantize_samples(rows: pa.Table, column: str) -> pa.Table:
    """Move the lists in `column` to `codes`, `code_offset` and `code_step`.

    Each list keeps its minimum and maximum, and a list of integers keeps every value. `rows` is
    returned unchanged if its lists differ in length, and so is any list with a missing value.
    """
    lists = rows[column].combine_chunks()
    lengths = pc.unique(pc.list_value_length(lists)).to_pylist()
    if len(lengths) > 1 or (lengths[0] or 0) < 4:
        return rows
    [sample_count] = lengths
    samples = lists.flatten().to_numpy(zero_copy_only=False).reshape(-1, sample_count)
    is_finite = np.isfinite(samples).all(axis=1)
    samples = np.where(is_finite[:, None], samples, 0).astype(np.float64)
    ordered, quarter = np.sort(samples, axis=1), sample_count // 4
    low, span = ordered[:, 0], ordered[:, -1] - ordered[:, 0]
    shortest_quarter = (ordered[:, quarter:] - ordered[:, :-quarter]).min(axis=1)
    # The sampling error of a quantile falls as the root of the sample count, so the step does too.
    target_step = shortest_quarter / (STEPS_PER_QUARTER * np.sqrt(max(sample_count / 500, 1)))
    step_count = np.ceil(span / np.maximum(target_step, span / MAX_STEP_COUNT + 1e-300))
    step = np.where(span > 0, span / step_count.clip(1, MAX_STEP_COUNT), 1.0)
    step[(samples == np.rint(samples)).all(axis=1) & (span <= MAX_STEP_COUNT)] = 1.0
    # Equal medians give all lists similar bytes, which the entropy coder compresses together.
    low_code = MEDIAN_CODE - np.rint((ordered[:, sample_count // 2] - low) / step)
    codes = (np.rint((samples - low[:, None]) / step[:, None]) + low_code[:, None]).astype(np.int16)
    offsets = np.arange(len(codes) + 1, dtype=np.int32) * sample_count
    replaced = {
        column: pc.if_else(is_finite, pa.scalar(None, lists.type), lists),
        "codes": pa.ListArray.from_arrays(offsets, codes.ravel()),
        "code_offset": low - step * low_code,
        "code_step": step,
    }
    return pa.table({name: rows[name] for name in rows.schema.names} | replaced).cast(rows.schema)
