WITH ranked AS (
    SELECT
        object, model, ln_z, ln_z_error, converged, poor_fit,
        row_number() OVER (PARTITION BY object ORDER BY ln_z DESC, model) AS rank,
        exp(ln_z - max(ln_z) OVER (PARTITION BY object)) AS odds
    FROM evidences
    -- After a partial upgrade, evidences of different methods are not comparable.
    ANTI JOIN (
        SELECT object FROM internal.current WHERE processor = 'fits'
        GROUP BY object HAVING min(version) <> max(version)
    ) USING (object)
    -- A model whose fit is pending, skipped or failed might have had the highest evidence.
    QUALIFY count(*) OVER (PARTITION BY object)
        >= (SELECT count(*) FROM internal.scopes WHERE processor = 'fits')
),
compared AS (
    SELECT
        own.*,
        rival.model AS rival,
        own.ln_z - rival.ln_z AS ln_bayes_factor,
        sqrt(own.ln_z_error ** 2 + rival.ln_z_error ** 2) AS ln_bayes_factor_error,
        CASE
            WHEN abs(ln_bayes_factor) < greatest(1, 2 * ln_bayes_factor_error) THEN 'inconclusive'
            WHEN abs(ln_bayes_factor) < 2.5 THEN 'weak'
            WHEN abs(ln_bayes_factor) < 5 THEN 'moderate'
            WHEN ln_bayes_factor IS NOT NULL THEN 'strong'
        END AS strength
    FROM ranked AS own
    LEFT JOIN ranked AS rival
        ON rival.object = own.object AND rival.rank = if(own.rank = 1, 2, 1)
)
SELECT
    object, model, rank, ln_z, ln_z_error, rival, ln_bayes_factor, ln_bayes_factor_error,
    odds / sum(odds) OVER (PARTITION BY object) AS probability,
    strength,
    rank = 1
        AND coalesce(strength, 'inconclusive') <> 'inconclusive'
        AND bool_and(converged) OVER (PARTITION BY object) AS winner,
    converged, poor_fit
FROM compared
