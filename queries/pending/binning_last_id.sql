-- A block may reference a deleted spectrum, whose id must not be reused.
SELECT greatest(
    (SELECT max(spectrum_id) FROM stored.binned_spectra),
    (SELECT max(a_ids[-1]) FROM stored.pair_blocks),
    (SELECT max(spectrum_ids[-1]) FROM stored.neighbor_searches),
    0
) AS last_id
