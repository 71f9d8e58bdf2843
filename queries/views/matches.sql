-- A filter on `object` becomes one on a or b, which skips most row groups of the pairs.
SELECT one.object, two.object AS other, log10_r, n_bins, chi2, log10_ratio, column_difference
FROM internal.pairs
JOIN internal.compared_spectra AS one ON one.spectrum_id = a
JOIN internal.compared_spectra AS two ON two.spectrum_id = b
UNION ALL
SELECT one.object, two.object, log10_r, n_bins, chi2, 0 - log10_ratio, 0 - column_difference
FROM internal.pairs
JOIN internal.compared_spectra AS one ON one.spectrum_id = b
JOIN internal.compared_spectra AS two ON two.spectrum_id = a
