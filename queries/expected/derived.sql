-- A fit that is recomputed keeps its key, so `run_id` is a dependency too.
SELECT
    fit.object, fit.model, scopes.settings_id,
    json_array(
        fit.key, fit.run_id, (SELECT list_sort(list(digest)) FROM stored.filters)
    )::VARCHAR AS depends
FROM internal.work AS fit, internal.scopes
WHERE fit.processor = 'fits' AND fit.state IN ('done', 'pending') AND scopes.processor = 'derived'
