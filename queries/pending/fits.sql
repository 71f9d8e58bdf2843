-- A model waits while one of its emulators is outdated.
WITH blocked AS (
    SELECT model
    FROM (
        SELECT scope AS model, unnest(json_extract_string(settings, '$.libraries[*]')) AS library
        FROM internal.scopes WHERE processor = 'fits'
    )
    SEMI JOIN (SELECT library FROM internal.work WHERE processor = 'emulators' AND outdated)
        USING (library)
)
SELECT key, object, model
FROM internal.pending ANTI JOIN blocked USING (model)
WHERE processor = 'fits'
ORDER BY object, model
