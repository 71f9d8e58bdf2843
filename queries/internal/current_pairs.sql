-- The pairs of current spectra, by spectrum_id, with b < a.
SELECT a, b, log10_r, n_bins, chi2, log10_ratio, column_difference
FROM internal.pairs
WHERE a IN (SELECT spectrum_id FROM internal.compared_spectra)
  AND b IN (SELECT spectrum_id FROM internal.compared_spectra)
