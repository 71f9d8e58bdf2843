WITH size AS (
    SELECT
        (SELECT count(*) FROM internal.compared_spectra) AS n_nodes,
        (settings ->> 'max_nodes')::BIGINT AS max_nodes
    FROM internal.scopes
    WHERE processor = 'robustness' AND scope = 'limit'
)
SELECT
    scopes.settings_id,
    work.key AS depends,
    CASE WHEN n_nodes > max_nodes THEN format(
        'the network has {} nodes; raise robustness.max_nodes from {} to test it', n_nodes, max_nodes
    ) END AS skip_reason
FROM internal.work, internal.scopes, size
WHERE work.processor = 'network' AND scopes.processor = 'robustness' AND scopes.scope = ''
