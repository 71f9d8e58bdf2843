-- One row. `finished` says that every spectrum is binned and every required pair is computed.
SELECT
    *,
    n_missing = 0
        AND NOT EXISTS (FROM internal.neighbor_status WHERE is_stale)
        AND NOT EXISTS (FROM internal.pending WHERE processor = 'binning') AS finished
FROM (SELECT count(*) AS n_spectra FROM internal.compared_spectra),
    (SELECT coalesce(sum(n_missing), 0)::BIGINT AS n_missing FROM internal.unpaired_spectra)
