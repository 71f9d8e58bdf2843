-- One row for each expected result. `state` describes the visible result, whose rows are stored
-- under `result_key`. `needs_job` is true if a run must compute or recompute it, and
-- `is_replacement` if that job's outcome replaces stored entries. Joining on `processor` as well as
-- `key` lets a filter on it skip the other processors' row groups.
WITH joined AS (
    SELECT
        expected.*,
        result.state AS result_state,
        result.is_stale,
        coalesce(NOT failure.is_stale, false) AS has_failed,
        coalesce(result.key, failure.key, previous.key) IS NOT NULL AS is_replacement,
        previous.key IS NOT NULL AS is_rekeyed,
        previous.previous_key,
        coalesce(result.reason, if(failure.is_stale, NULL, failure.reason)) AS reason,
        coalesce(result.run_id, failure.run_id) AS run_id
    FROM stored.expected
    LEFT JOIN (FROM internal.outcomes WHERE state <> 'failed') AS result USING (processor, key)
    LEFT JOIN (FROM internal.outcomes WHERE state = 'failed') AS failure USING (processor, key)
    LEFT JOIN (
        SELECT key, max(previous_key) FILTER (is_same_subject) AS previous_key
        FROM internal.predecessors GROUP BY key
    ) AS previous USING (key)
)
SELECT
    processor, key, object, model, library, settings_id, optional,
    CASE
        WHEN skip_reason IS NOT NULL THEN 'skipped'
        WHEN result_state IS NOT NULL THEN result_state
        WHEN previous_key IS NOT NULL THEN 'done'
        WHEN has_failed THEN 'failed'
        ELSE 'pending'
    END AS state,
    coalesce(skip_reason, reason) AS reason,
    run_id,
    skip_reason IS NULL AND coalesce(is_stale, is_rekeyed) AS outdated,
    skip_reason IS NULL AND NOT has_failed AND coalesce(is_stale, true) AS needs_job,
    if(result_state IS NULL, previous_key, key) AS result_key,
    is_replacement
FROM joined
