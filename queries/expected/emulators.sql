-- A library's own settings, where it has any, override the general ones.
SELECT library, key AS depends, optional, arg_max(settings_id, scope) AS settings_id
FROM internal.library_sources
JOIN (SELECT scope, settings_id FROM internal.scopes WHERE processor = 'emulators')
    ON scope IN ('', library)
WHERE is_emulated
GROUP BY ALL
