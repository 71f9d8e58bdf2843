"""Physics that processors share: bands, extinction, cosmology and spectral binning."""
