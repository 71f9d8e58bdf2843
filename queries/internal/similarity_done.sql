SELECT if(
    max_neighbors IS NULL,
    n_spectra * (n_spectra - 1) // 2 - n_missing,
    (
        SELECT count(*)
        FROM stored.neighbor_pairs
        SEMI JOIN internal.last_neighbor_lists USING (spectrum_id, generation)
        SEMI JOIN internal.compared_spectra USING (spectrum_id)
    )
) AS n_pairs
FROM internal.pair_progress, internal.max_neighbors
