-- The archetypes: the objects with the highest betweenness, without links that depend on noise.
-- $n = NULL: How many to list, or else those that `nodes` marks as archetypes
WITH ranked AS (
    -- A network stored by an earlier release has no robust betweenness until the next run.
    SELECT *, coalesce(robust_betweenness, betweenness) AS score,
        rank() OVER (ORDER BY score::FLOAT DESC) AS score_rank
    FROM nodes
)
SELECT object, betweenness, degree, community, spoon_class, pah62_ew_um, pah62_ew_um_error,
    silicate_strength, silicate_strength_error, robust_betweenness
FROM ranked
LEFT JOIN features USING (object)
WHERE if($n IS NULL, archetype, score_rank <= $n::INTEGER AND score > 0)
ORDER BY score DESC, object
