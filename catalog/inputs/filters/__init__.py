"""The user's filter curves, and the list of all bands."""
