-- Keys whose results `compact --drop-superseded` must keep.
SELECT key FROM stored.expected
UNION ALL
SELECT previous_key FROM internal.predecessors WHERE previous_key IS NOT NULL
