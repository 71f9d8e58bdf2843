"""SED models: components, their parameters and their projection on bands."""
