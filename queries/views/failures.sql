SELECT processor, object, model, library, reason, traceback, run_id
FROM internal.outcomes
-- Jobs that key their own work have no settings and are never among the expected.
WHERE state = 'failed' AND NOT is_stale
    AND (settings_id IS NULL OR key IN (SELECT key FROM stored.expected))
