-- Links each key that lacks an up-to-date result to the `visible` results that it replaces: that
-- of the same subject, and those of the object's models or libraries that no longer exist.
WITH unresolved AS (
    SELECT * FROM stored.expected
    WHERE skip_reason IS NULL
        AND key NOT IN (SELECT key FROM internal.outcomes WHERE state <> 'failed' AND NOT is_stale)
),
displaced AS (
    SELECT visible.*, successor.key AS successor_key
    FROM (FROM visible ANTI JOIN stored.expected USING (key)) AS visible
    LEFT JOIN stored.expected AS successor
        ON successor.processor = visible.processor
        AND successor.object IS NOT DISTINCT FROM visible.object
        AND successor.model IS NOT DISTINCT FROM visible.model
        AND successor.library IS NOT DISTINCT FROM visible.library
),
without_result AS (
    FROM unresolved WHERE key NOT IN (SELECT key FROM stored.ledger WHERE state <> 'failed')
)
SELECT without_result.key, displaced.key AS previous_key
FROM without_result
LEFT JOIN displaced ON successor_key = without_result.key
-- A model or library that the upgrade added has no predecessor, and must hide no comparison.
WHERE displaced.key IS NOT NULL OR NOT EXISTS (
    FROM already_pending AS pending
    WHERE pending.processor = without_result.processor
        AND pending.object IS NOT DISTINCT FROM without_result.object
)
UNION ALL
SELECT unresolved.key, displaced.key
FROM unresolved
JOIN displaced
    ON displaced.processor = unresolved.processor
    AND displaced.object IS NOT DISTINCT FROM unresolved.object
WHERE successor_key IS NULL
ORDER BY ALL
