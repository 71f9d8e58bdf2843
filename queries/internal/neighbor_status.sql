-- With `max_neighbors`, whether each current spectrum's list of neighbours must be recomputed.
WITH spectra AS MATERIALIZED (
    SELECT object, spectrum_id
    FROM internal.compared_spectra
    WHERE (FROM internal.max_neighbors) IS NOT NULL
),
searched AS MATERIALIZED (SELECT spectrum_id FROM internal.last_neighbor_search),
lists AS NOT MATERIALIZED (
    FROM stored.neighbor_lists SEMI JOIN internal.last_neighbor_lists USING (spectrum_id, generation)
),
incomplete AS (
    SELECT spectrum_id
    FROM (SELECT spectrum_id, unnest(candidate_ids) AS candidate_id FROM lists)
    JOIN (FROM searched ANTI JOIN spectra USING (spectrum_id)) AS removed(candidate_id)
        USING (candidate_id)
)
SELECT
    object,
    spectrum_id NOT IN (FROM searched) AS is_new,
    spectrum_id NOT IN (FROM searched) OR cutoff_score IS NULL
        OR spectrum_id IN (FROM incomplete) AS is_stale,
    cutoff_score
FROM spectra
LEFT JOIN lists USING (spectrum_id)
