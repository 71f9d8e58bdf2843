"""Read tables of objects, spectra and photometry, and merge them into the store."""
