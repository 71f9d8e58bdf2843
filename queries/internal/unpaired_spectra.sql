-- Current spectra that still lack `n_missing` of their pairs with lower ids. Blocks never
-- overlap, so counting is exact, and no pair is listed.
WITH spectra AS (
    SELECT spectrum_id, row_number() OVER (ORDER BY spectrum_id) - 1 AS n_lower
    FROM internal.compared_spectra
    WHERE (FROM internal.max_neighbors) IS NULL
),
blocks AS MATERIALIZED (SELECT row_number() OVER () AS block, a_ids, b_ids FROM stored.pair_blocks),
members AS (
    SELECT block, spectrum_id, 0 AS n_partners
    FROM (SELECT block, unnest(a_ids) AS spectrum_id FROM blocks)
    SEMI JOIN spectra USING (spectrum_id)
    UNION ALL
    -- Most partners are below all of a block's a_ids, and these collapse into one row.
    SELECT block, greatest(spectrum_id, below), count(*)
    FROM (SELECT block, a_ids[1] - 1 AS below, unnest(b_ids) AS spectrum_id FROM blocks)
    SEMI JOIN spectra USING (spectrum_id)
    GROUP BY 1, 2
),
covered AS (
    SELECT spectrum_id, sum(n_lower) AS n_lower
    FROM (
        SELECT
            spectrum_id,
            n_partners,
            sum(n_partners) OVER (
                PARTITION BY block ORDER BY spectrum_id, n_partners ROWS UNBOUNDED PRECEDING
            ) AS n_lower
        FROM members
    )
    WHERE n_partners = 0
    GROUP BY spectrum_id
)
SELECT spectrum_id, (spectra.n_lower - coalesce(covered.n_lower, 0))::BIGINT AS n_missing
FROM spectra
LEFT JOIN covered USING (spectrum_id)
WHERE n_missing > 0
