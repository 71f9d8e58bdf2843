-- Each library that the catalogue has or will compute, and whether fits need an emulator of it.
SELECT library, key, optional, coalesce(kind, 'emulated') IN ('emulated', 'templates') AS is_emulated
FROM (
    SELECT library, key, false AS optional, kind FROM stored.libraries WHERE NOT builtin
    UNION ALL
    SELECT library, key, optional, json_extract_string(settings, '$.kind')
    FROM internal.work
    JOIN (SELECT scope AS library, settings FROM internal.scopes WHERE processor = 'builtins')
        USING (library)
    WHERE processor = 'builtins'
)
