-- Why each result is pending, inferred from earlier ledger entries of the same subject.
SELECT
    p.processor, p.key,
    CASE
        WHEN p.outdated THEN 'outdated'
        WHEN count(l.key) = 0 THEN 'new'
        WHEN arg_max(l.settings_id, l.run_id) = p.settings_id THEN 'inputs changed'
        ELSE 'settings changed'
    END AS reason
FROM internal.pending p
LEFT JOIN stored.ledger l
    ON l.processor = p.processor
    AND l.object IS NOT DISTINCT FROM p.object
    AND l.model IS NOT DISTINCT FROM p.model
    AND l.library IS NOT DISTINCT FROM p.library
GROUP BY p.processor, p.key, p.outdated, p.settings_id
