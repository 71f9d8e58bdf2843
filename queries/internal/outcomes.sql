-- The ledger, with `is_stale` for an entry that the present method, defaults or budget would change.
SELECT
    ledger.*,
    coalesce(
        version <> current_version
        OR run_id < min_run_id
        OR (ledger.budget <> scopes.budget AND (
            state = 'failed' OR required_budget >= least(ledger.budget, scopes.budget)
        )),
        false
    ) AS is_stale
FROM stored.ledger
LEFT JOIN (SELECT processor, version AS current_version FROM internal.versions) USING (processor)
LEFT JOIN (SELECT DISTINCT settings_id, budget, min_run_id FROM internal.scopes) AS scopes
    USING (settings_id)
