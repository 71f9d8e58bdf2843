-- For each object, a hash of the visible results that hold its posterior samples.
SELECT object, bit_xor(md5_number_lower(key || run_id))::VARCHAR AS key
FROM internal.current
WHERE object IS NOT NULL AND model IS NOT NULL
GROUP BY object
