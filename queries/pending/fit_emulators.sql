-- Each library that the catalogue has or will compute. Once fits can use it, `key` is that of its
-- emulator, or its own if it needs none.
SELECT library, is_emulated, if(is_emulated, trained.key, computed.key) AS key
FROM internal.library_sources
LEFT JOIN (SELECT library, key FROM internal.current WHERE processor = 'emulators') AS trained
    USING (library)
LEFT JOIN (SELECT library, key FROM internal.libraries) AS computed USING (library)
