-- Stored averages where they are up to date, and computed ones otherwise.
SELECT * EXCLUDE (key)
FROM stored.averages
SEMI JOIN (FROM internal.average_keys SEMI JOIN model_comparison USING (object)) USING (key)
UNION ALL BY NAME
SELECT * FROM internal.computed_averages
