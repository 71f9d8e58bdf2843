-- The generation of each spectrum's latest list of neighbours.
SELECT spectrum_id, max(generation) AS generation FROM stored.neighbor_lists GROUP BY spectrum_id
