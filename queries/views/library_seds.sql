SELECT
    library,
    sed,
    map(names, point) AS parameters,
    wavelength_um,
    CASE WHEN NOT absolute THEN flux END AS f_nu,
    CASE WHEN absolute THEN flux END AS l_nu,
    map([entry.name FOR entry IN properties], property_values) AS properties,
    template_names[sed + 1] AS template
FROM stored.library_seds
JOIN (
    SELECT *, [parameter.name FOR parameter IN parameters] AS names FROM internal.libraries
) USING (key)
