SELECT
    c.processor, c.object, c.model, c.library, c.outdated, c.settings_id, s.settings, ledger.budget,
    c.run_id, r.started, r.sedcat_version, r.packages
FROM internal.current c
JOIN (SELECT key, budget FROM stored.ledger WHERE state = 'done') ledger USING (key)
LEFT JOIN (SELECT DISTINCT settings_id, settings FROM stored.settings) s USING (settings_id)
LEFT JOIN (SELECT DISTINCT run_id, started, sedcat_version, packages FROM stored.runs) r USING (run_id)
