-- Every stored pair once, with b < a. Two lists of neighbours may hold the same pair.
SELECT a, b, log10_r, n_bins, chi2, log10_ratio, column_difference
FROM stored.pairs
UNION ALL
SELECT DISTINCT ON (a, b) a, b, log10_r, n_bins, chi2, log10_ratio, column_difference
FROM stored.neighbor_pairs
SEMI JOIN internal.last_neighbor_lists USING (spectrum_id, generation)
