-- Each spectrum with missing pairs, and the blocks that hold its computed pairs.
WITH members AS (SELECT key, unnest(a_ids) AS spectrum_id FROM stored.pair_blocks)
SELECT
    spectrum_id,
    n_missing,
    coalesce(list(key ORDER BY key) FILTER (key IS NOT NULL), []) AS blocks
FROM internal.unpaired_spectra
LEFT JOIN members USING (spectrum_id)
-- Outdated spectra may have other bins, and get new ids when they are binned again.
WHERE NOT EXISTS (FROM internal.current WHERE processor = 'binning' AND outdated)
GROUP BY spectrum_id, n_missing
ORDER BY spectrum_id
