"""Posterior summaries and the other rows that a fit stores."""
