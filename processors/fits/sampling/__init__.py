"""Tempered adaptive importance sampling, and nested sampling with nautilus."""
