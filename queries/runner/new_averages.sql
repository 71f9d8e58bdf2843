-- Rows for `stored.averages`.
SELECT key, computed_averages.*
FROM internal.computed_averages JOIN internal.average_keys USING (object)
ORDER BY object, parameter
