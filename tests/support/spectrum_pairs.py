"""Pairs of spectra on which to check log10 R: stored, simulated, and numerically difficult."""

import json

import numpy as np

from sedcat.processors.physics.dust import compute_absorption_opacity

FIELDS = ("flux_a", "error_a", "flux_b", "error_b", "opacity", "column_max")


def read_reference_pairs(shared):
    """The arguments of `log10_bayes_factor`, and log10 R. The first 171 are real pairs."""
    pairs = map(json.loads, (shared / "reference/pairs.jsonl").read_text().splitlines())
    return [([np.array(pair[name]) for name in FIELDS], pair["log10_r"]) for pair in pairs]


def compute_tolerance(log10_r):
    return np.where(np.abs(log10_r) < 100, 0.02, 1e-3 * np.abs(log10_r))


HARD_KINDS = (
    "faint bins",
    "very negative bins",
    "peak at the limit",
    "tight limit",
    "several peaks",
    "grey dust",
    "unequal noise",
    "high signal-to-noise",
    "unscaled",
)


def make_hard_case(kind, seed, n_bins=24):
    """The arguments of `log10_bayes_factor` for one of `HARD_KINDS`."""
    rng = np.random.default_rng([HARD_KINDS.index(kind), seed])
    wavelength = np.linspace(5.4, 35, n_bins)
    opacity, limit = compute_absorption_opacity(wavelength), 0.02
    a = (wavelength / 15) ** rng.uniform(0.5, 2.5) * rng.lognormal(0, 0.2, n_bins)
    b = a * rng.lognormal(0, 0.05, n_bins) * np.exp(-opacity * rng.uniform(0, 0.002))
    noise, floors = 0.05, (0, 0)
    match kind:
        case "faint bins" | "very negative bins":
            floors = rng.uniform(0.05, 0.2, 2)
        case "peak at the limit":
            limit = rng.uniform(0.001, 0.003)
            b = a * np.exp(-opacity * limit * rng.uniform(0.95, 1.1))
        case "tight limit":
            limit, b = 10 ** rng.uniform(-5, -3.5), a * rng.lognormal(0, 0.1, n_bins)
        case "several peaks":
            b *= np.exp(rng.uniform(2, 4) * (rng.random(n_bins) < 0.5))
            noise = 0.1
        case "grey dust":
            opacity, limit = np.full(n_bins, 500.0), rng.uniform(0.001, 0.02)
        case "unequal noise":
            noise, floors = 0.003, (0.15, 0)
        case "high signal-to-noise":
            noise, b = 0.003, a * np.exp(-opacity * rng.uniform(0, 0.002))
    a, b = a / np.median(a), b / np.median(b)
    error_a, error_b = np.hypot(noise * a, floors[0]), np.hypot(noise * b, floors[1])
    a, b = rng.normal(a, error_a), rng.normal(b, error_b)
    if kind == "very negative bins":
        for flux, error in ((a, error_a), (b, error_b)):
            chosen = rng.integers(6, size=3)
            flux[chosen] = -error[chosen] * rng.uniform(3, 15, 3)
    ratio = 10 ** rng.uniform(1, 3) if kind == "unscaled" else 1
    return a * ratio, error_a * ratio, b, error_b, opacity, limit
