SELECT
    library,
    builtin,
    absolute,
    n_seds,
    [parameter.name FOR parameter IN parameters] AS parameters,
    len(wavelength_um)::INTEGER AS n_wavelengths,
    wavelength_um[1] AS min_wavelength_um,
    wavelength_um[-1] AS max_wavelength_um,
    flux_unit,
    description,
    citation,
    kind,
    [entry.name FOR entry IN properties] AS properties
FROM internal.libraries
