"""Read spectra, and merge them with the stored segments."""
