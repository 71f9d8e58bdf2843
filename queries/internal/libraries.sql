-- The active libraries: all imported ones, and the current version of each built-in one.
SELECT * REPLACE (coalesce(kind, 'emulated') AS kind)
FROM stored.libraries
WHERE NOT builtin OR key IN (SELECT key FROM internal.current WHERE processor = 'builtins')
