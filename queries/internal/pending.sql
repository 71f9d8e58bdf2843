-- The runner sets `named_processors` to those that `--only` asks for.
SELECT * FROM internal.work
WHERE needs_job
    AND (NOT optional OR list_contains(getvariable('named_processors')::VARCHAR[], processor))
