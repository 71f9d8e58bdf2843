"""Neural network emulators of model SED libraries."""
