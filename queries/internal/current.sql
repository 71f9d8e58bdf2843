-- The results that the public views show: those of expected keys, and their predecessors.
SELECT processor, key, object, model, library, settings_id, run_id, version, is_stale AS outdated
FROM internal.outcomes
WHERE state = 'done' AND key IN (SELECT key FROM stored.expected WHERE skip_reason IS NULL)
UNION ALL
SELECT processor, key, object, model, library, settings_id, run_id, version, true
FROM (FROM stored.ledger WHERE state = 'done')
SEMI JOIN (SELECT previous_key AS key FROM internal.predecessors) USING (key)
ANTI JOIN stored.expected USING (key)
