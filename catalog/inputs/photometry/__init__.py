"""Read photometry tables, and merge them with the stored points."""
