-- Masses, star formation rates and luminosities, averaged over the models by their evidence.
-- Only those that the models give are listed. The AGN's luminosity is NULL unless the AGN is
-- detected, with a probability above 0.9.
WITH cells AS (
    SELECT
        object,
        parameter || unnest(['', '_p16', '_p84']) AS name,
        unnest([median, p16, p84]) AS value
    FROM averaged_summaries
    LEFT JOIN (SELECT object, agn_probability FROM agn_verdicts) USING (object)
    WHERE parameter IN (
        'log_stellar_mass', 'log_sfr', 'log_sfr_ir', 'log_dust_mass', 'log_lir', 'attenuation_v',
        'mass_weighted_age_gyr', 'peak_wavelength_um'
    ) OR (parameter = 'log_agn_bolometric' AND coalesce(agn_probability > 0.9, true))
)
PIVOT cells ON name USING first(value) GROUP BY object ORDER BY object
