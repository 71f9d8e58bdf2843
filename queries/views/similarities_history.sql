WITH spectra AS (
    SELECT binned.object, binned.settings_id, spectrum_id, now.key IS NOT NULL AS is_current
    FROM binned_spectra_history AS binned
    LEFT JOIN internal.compared_spectra AS now USING (spectrum_id)
)
SELECT
    least(one.object, other.object) AS object_a,
    greatest(one.object, other.object) AS object_b,
    log10_r,
    n_bins,
    chi2,
    if(one.object < other.object, log10_ratio, 0 - log10_ratio) AS log10_ratio,
    if(one.object < other.object, column_difference, 0 - column_difference) AS column_difference,
    one.settings_id,
    one.is_current AND other.is_current AS is_current,
    if(one.object < other.object, a, b) AS spectrum_id_a,
    if(one.object < other.object, b, a) AS spectrum_id_b
FROM internal.pairs
JOIN spectra AS one ON one.spectrum_id = a
JOIN spectra AS other ON other.spectrum_id = b
