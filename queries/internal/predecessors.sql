-- Expected keys that an upgrade changed. The previous result is for another model or library if
-- the upgrade removed that from the defaults.
SELECT
    predecessors.key,
    ledger.key AS previous_key,
    ledger.model IS NOT DISTINCT FROM expected.model
        AND ledger.library IS NOT DISTINCT FROM expected.library AS is_same_subject
FROM stored.predecessors
JOIN (FROM stored.expected WHERE skip_reason IS NULL) AS expected USING (key)
LEFT JOIN (FROM stored.ledger WHERE state = 'done') AS ledger ON ledger.key = previous_key
