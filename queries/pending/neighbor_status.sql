SELECT is_new, is_stale, cutoff_score FROM internal.neighbor_status ORDER BY object
