SELECT pending.key, libraries.key AS library_key, libraries.* EXCLUDE (key)
FROM internal.pending
JOIN internal.libraries USING (library)
WHERE processor = 'emulators'
    -- A built-in library whose recomputation failed must not train a current emulator.
    AND libraries.key NOT IN (SELECT key FROM internal.current WHERE processor = 'builtins' AND outdated)
ORDER BY n_seds DESC, library
