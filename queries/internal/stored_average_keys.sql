-- The objects whose model averages are stored and up to date.
SELECT object, key FROM internal.average_keys SEMI JOIN stored.averages USING (key)
