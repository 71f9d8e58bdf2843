-- The current pairs by node number, with a < b.
SELECT least(one.node, other.node) AS a, greatest(one.node, other.node) AS b, pairs.log10_r
FROM internal.pairs
JOIN internal.node_numbers AS one ON one.spectrum_id = pairs.a
JOIN internal.node_numbers AS other ON other.spectrum_id = pairs.b
