-- One network, over all spectra that are not skipped or failed.
SELECT scopes.settings_id, md5(string_agg(work.key, ',' ORDER BY work.key)) AS depends
FROM internal.work, internal.scopes
WHERE work.processor = 'binning' AND work.state IN ('pending', 'done')
    AND scopes.processor = 'network'
GROUP BY scopes.settings_id
