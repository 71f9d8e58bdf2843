"""Small fits whose evidence can be summed on a grid, from independently written formulae.

The SEDs have exact emulators, so any difference is the likelihood's or the sampler's.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from astropy import units
from astropy.cosmology import FlatLambdaCDM
from scipy.special import log_ndtr, logsumexp

from sedcat.processors.emulators.domain import Hole
from sedcat.processors.emulators.emulator import Emulator, InputScaling
from sedcat.processors.emulators.library import LibraryParameter
from sedcat.processors.fits.data import (
    DataPoint,
    Observations,
    create_monochromatic_band,
    prepare_data,
)
from sedcat.processors.fits.likelihood.noise import smooth_fluxes
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.physics.dust import compute_extinction
from sedcat.schemas.settings.root import Settings

GRID_UM = np.geomspace(0.5, 2000, 600)
BANDS_UM = np.array([4.0, 12, 25, 70, 160, 350])
REDSHIFT, FLOOR = 0.1, 0.05


def compute_curved_sed(um, slope, curvature):
    """log10 L_nu for one solar luminosity, roughly."""
    x = np.log10(um / 30)
    return 20 + slope * x - curvature * x**2


def compute_mirrored_sed(um, side):
    """Its slope is an even function, so that the posterior has two narrow modes."""
    return compute_curved_sed(um, np.tanh(4 * side + 2) - np.tanh(4 * side - 2), 1)


def compute_hot_sed(um):
    return compute_curved_sed(um, -1.5, 1)


def create_emulator(name, ranges, rows, bias, layers=()):
    n = len(ranges)
    return Emulator(
        library=name,
        absolute=False,
        parameters=tuple(LibraryParameter(key, "", "", *bounds) for key, bounds in ranges.items()),
        wavelength_um=GRID_UM,
        scaling=InputScaling(np.zeros(n, bool), np.zeros(n), np.ones(n), np.zeros(n)),
        layers=layers,
        shape_weights=np.reshape(rows, (-1, len(GRID_UM))),
        shape_bias=bias,
        scale_weights=np.zeros(len(rows)),
        scale_bias=0.0,
        error_dex=np.zeros(len(GRID_UM)),
    )


def create_exact_emulators():
    x = np.log10(GRID_UM / 30)
    ranges = {"slope": (0, 2), "curvature": (0.5, 1.5)}
    smooth = create_emulator("curved", ranges, [x, -(x**2)], compute_curved_sed(GRID_UM, 0, 0))
    layer = np.float32([[4, 4]]), np.float32([2, -2])
    hole = Hole((0, 1), (np.array([1.0]), np.array([1.0])), np.array([[0, 0], [0, 1]], bool))
    return {
        "curved": smooth,
        "rough": replace(smooth, error_dex=np.full(len(x), 0.05)),
        "ragged": replace(smooth, holes=(hole,)),
        "absolute": replace(smooth, absolute=True, scale_weights=np.array([1, 0]), scale_bias=10),
        "mirrored": create_emulator("mirrored", {"side": (-1, 1)}, [x, -x], 20 - x**2, (layer,)),
        "hot": create_emulator("hot", {}, [], compute_hot_sed(GRID_UM)),
    }


def to_jy(log_l_nu, redshift=REDSHIFT):
    distance = FlatLambdaCDM(70, 0.3).luminosity_distance(redshift).to_value(units.cm)
    return 10**log_l_nu * (1 + redshift) / (4 * np.pi * distance**2) * 1e23


def build_toy_model(components, **fit):
    fit = {"model_error": 0} | fit
    settings = Settings(
        components=components, models={"toy": {"components": [*components]}}, fit=fit
    )
    return SedModel.from_settings(settings, "toy", create_exact_emulators())


def create_toy_points(log_l=11.0, errors=0.08, seed=0):
    flux = to_jy(log_l + compute_curved_sed(BANDS_UM / (1 + REDSHIFT), 1, 1))
    noisy = flux * (1 + errors * np.random.default_rng(seed).standard_normal(len(flux)))
    return [
        DataPoint(create_monochromatic_band(um), *values)
        for um, *values in zip(BANDS_UM, noisy, errors * flux, strict=True)
    ]


def as_limit(point, factor):
    limit = factor * point.flux_jy
    return replace(point, flux_jy=limit, error_jy=limit / 3, is_limit=True)


def create_uniform_cells(low, high, n, prior_width=None):
    """Return the centres of n cells, and the ln of their mass under a uniform prior."""
    width = (high - low) / n
    return low + width * (np.arange(n) + 0.5), np.full(
        n, np.log(width / (prior_width or n * width))
    )


def create_normal_cells(low, high, n, mean, sigma):
    centres = create_uniform_cells(low, high, n)[0]
    log_density = -0.5 * ((centres - mean) / sigma) ** 2
    return centres, log_density - logsumexp(log_density)


def compute_log_share_prior(agn_log_l, host_log_l):
    """The ln of this prior's density over that of one uniform in log L from 6 to 16."""
    share, min_share, max_share = (1 / (1 + 10.0 ** (host_log_l - x)) for x in (agn_log_l, 6, 16))
    return np.log(share * (1 - share) / (max_share - min_share) * 10 * np.log(10))


@dataclass(frozen=True)
class Case:
    """`flux(um, *axes)` is the model in Jy, and `extra_sigma(flux, point, *axes)` adds error."""

    components: dict
    photometry: list
    axes: list
    flux: Callable
    fit: dict = field(default_factory=dict)
    properties: dict = field(default_factory=lambda: {"redshift": REDSHIFT})
    segments: tuple = ()
    extra_sigma: Callable = lambda *_: 0
    log_prior: Callable = lambda *_: 0

    @property
    def model(self):
        return build_toy_model(self.components, **self.fit)

    @property
    def source(self):
        return Observations(self.properties, self.photometry, self.segments)

    def integrate_ln_z(self):
        axes = np.ix_(*(centres for centres, _ in self.axes))
        total = sum(np.ix_(*(shares for _, shares in self.axes))) + self.log_prior(*axes)
        model = self.model
        data = prepare_data(self.source, model.fit, model.cosmology)
        covariance = compute_covariance(data.points, model.fit.model_error)
        residuals = []
        for index, point in enumerate(data.points):
            flux = self.flux(point.band.nominal_um, *axes)
            flux = flux * axes[-1] if point.is_bin else flux
            residuals.append(point.flux_jy - flux)
            # The chain rule: each point's distribution given the residuals before it.
            gain = np.linalg.solve(covariance[:index, :index], covariance[:index, index])
            mean = sum(g * residual for g, residual in zip(gain, residuals, strict=False) if g)
            variance = covariance[index, index] - gain @ covariance[:index, index]
            sigma = np.sqrt(point.weight * variance)
            s = np.hypot(sigma, self.extra_sigma(flux, point, *axes))
            z = (residuals[-1] - mean) / s
            term = log_ndtr(z) if point.is_limit else -0.5 * z**2 - np.log(s / sigma)
            total = total + point.weight * term
        return logsumexp(total)


def compute_covariance(points, model_error):
    """The covariance of docs/fitting.md, in Jy^2. Only the smoothing is sedcat's own code."""
    um, flux, error, weight, is_limit, is_bin = np.transpose(
        [(p.band.nominal_um, p.flux_jy, p.error_jy, p.weight, p.is_limit, p.is_bin) for p in points]
    )
    sigma, smooth = np.hypot(error, FLOOR * flux * (1 - is_limit)), flux.copy()
    for rows in (is_bin == 1, is_bin + is_limit == 0):
        if rows.any():
            smooth[rows] = smooth_fluxes(np.log(um[rows]), flux[rows], sigma[rows])
    profile = np.interp(
        np.log(um / (1 + REDSHIFT)), np.log([2.2, 4, 6, 11, 15]), [0.3, 0.7, 1, 1, 0.7]
    )
    scale = model_error * profile * smooth
    correlation = np.exp(-(np.log(um[:, None] / um) ** 2) / (2 * 0.3**2))
    correlation = np.maximum(correlation * np.outer(1 - is_limit, 1 - is_limit), np.eye(len(um)))
    return np.diag(sigma**2 / weight) + np.outer(scale, scale) * correlation


def create_cases():
    def compute_smooth_flux(um, slope, curvature, log_l, *_):
        return to_jy(compute_curved_sed(um / (1 + REDSHIFT), slope, curvature)) * 10**log_l

    def compute_slope_flux(um, slope, log_l, *_):
        return compute_smooth_flux(um, slope, 1, log_l)

    def compute_template_flux(um, log_l):
        return to_jy(compute_hot_sed(um / (1 + REDSHIFT))) * 10**log_l

    points, dust = create_toy_points(), {"dust": {"library": "curved"}}
    fixed = {"dust": {"library": "curved", "priors": {"curvature": 1}}}
    slope, curvature, log_l = (
        create_uniform_cells(0, 2, 100),
        create_uniform_cells(0.5, 1.5, 50),
        create_uniform_cells(10.5, 11.5, 80, 10),
    )
    plain = Case(dust, points, [slope, curvature, log_l], compute_smooth_flux)
    limits = [as_limit(points[0], 0.8), *points[1:3], *(as_limit(p, 1.1) for p in points[3:5])]
    limits.append(replace(points[5], flux_jy=-points[5].flux_jy, error_jy=2 * points[5].flux_jy))
    spectrum_um = np.geomspace(6, 30, 300)
    spectrum = 1.2 * compute_smooth_flux(spectrum_um, 1, 1, 11)
    hot_points = [
        replace(p, flux_jy=(f := compute_template_flux(p.band.nominal_um, 11)), error_jy=0.2 * f)
        for p in points
    ]
    screened = {"library": "curved", "screen_av": {"uniform": [0, 20]}}
    screened["priors"] = {"curvature": 1, "log_l": {"normal": [10.9, 0.1], "range": [10.5, 11.5]}}
    nucleus = {"agn": {"library": "hot", "role": "agn"}}
    active = Case(
        fixed | nucleus,
        [
            replace(p, flux_jy=p.flux_jy + compute_template_flux(p.band.nominal_um, 9.5))
            for p in points
        ],
        [
            create_uniform_cells(0, 2, 50),
            create_uniform_cells(6, 12, 400, 10),
            create_uniform_cells(6, 12, 400, 10),
        ],
        lambda um, slope, log_l, agn: (
            compute_slope_flux(um, slope, log_l) + compute_template_flux(um, agn)
        ),
        log_prior=lambda _, log_l, agn: compute_log_share_prior(agn, log_l),
    )
    cases = {
        "two parameters and an amplitude": plain,
        "an AGN beside its host": active,
        "an absent AGN": replace(active, photometry=points),
        "a hidden AGN": replace(
            active, photometry=points[3:], axes=[*active.axes[:2], create_uniform_cells(6, 16, 400)]
        ),
        "an AGN with nothing but limits": replace(
            active, photometry=[as_limit(p, 1) for p in points]
        ),
        "an AGN beside an absolute host": Case(
            {"dust": {"library": "absolute", "priors": {"curvature": 1}}} | nucleus,
            active.photometry,
            [create_uniform_cells(0, 2, 400), create_uniform_cells(6, 16, 800)],
            lambda um, slope, agn: (
                compute_slope_flux(um, slope, 10 + slope) + compute_template_flux(um, agn)
            ),
            log_prior=lambda slope, agn: compute_log_share_prior(agn, 10 + slope),
        ),
        **{
            f"1e{level} solar luminosities": replace(
                plain,
                photometry=create_toy_points(level),
                axes=[slope, curvature, create_uniform_cells(level - 0.5, level + 0.5, 80, 10)],
            )
            for level in (8, 15)
        },
        "upper limits and a negative flux": replace(plain, photometry=limits),
        "nothing but upper limits": Case(
            fixed,
            [as_limit(p, 1) for p in points],
            [slope, create_uniform_cells(6, 16, 1000)],
            compute_slope_flux,
        ),
        "two modes": Case(
            {"dust": {"library": "mirrored"}},
            points,
            [create_uniform_cells(-1, 1, 1000), log_l],
            lambda um, side, log_l: to_jy(compute_mirrored_sed(um / (1 + REDSHIFT), side) + log_l),
        ),
        "an absent component": Case(
            fixed | {"hot": {}},
            points,
            [slope, log_l, create_uniform_cells(6, 16, 200)],
            lambda um, slope, log_l, other: (
                compute_slope_flux(um, slope, log_l) + compute_template_flux(um, other)
            ),
        ),
        "two identical components": Case(
            {"one": {"library": "hot"}, "other": {"library": "hot"}},
            hot_points,
            [create_uniform_cells(6, 16, 800)] * 2,
            lambda um, one, other: (
                compute_template_flux(um, one) + compute_template_flux(um, other)
            ),
        ),
        "a luminosity beyond its prior": Case(
            {"dust": {"library": "curved", "priors": {"log_l": {"uniform": [6, 10.9]}}}},
            points,
            [slope, curvature, create_uniform_cells(10.7, 10.9, 100, 4.9)],
            compute_smooth_flux,
        ),
        "an absolute library": Case(
            {"dust": {"library": "absolute"}},
            points,
            [create_uniform_cells(0, 2, 400), curvature],
            lambda um, slope, curvature: compute_smooth_flux(um, slope, curvature, 10 + slope),
        ),
        "a ragged library": replace(
            plain,
            components={"dust": {"library": "ragged"}},
            log_prior=lambda a, b, _: np.where((a > 1) & (b > 1), -np.inf, np.log(4 / 3)),
        ),
        "emulator error and an extra error": Case(
            {"dust": fixed["dust"] | {"library": "rough"}},
            create_toy_points(errors=0.2, seed=3),
            [
                slope,
                create_uniform_cells(6, 12, 400, 10),
                create_uniform_cells(np.log(0.01), 0, 40),
            ],
            compute_slope_flux,
            fit={"extra_error": {"log_uniform": [0.01, 1]}},
            extra_sigma=lambda flux, point, *axes: np.hypot(
                flux * 0.05 * np.log(10), np.exp(axes[2]) * point.flux_jy
            ),
        ),
        "a screen and a normal prior": Case(
            {"dust": screened},
            points,
            [
                slope,
                create_normal_cells(10.5, 11.5, 80, 10.9, 0.1),
                create_uniform_cells(0, 20, 80),
            ],
            lambda um, slope, log_l, av: (
                compute_slope_flux(um, slope, log_l)
                * 10 ** (-0.4 * av * compute_extinction(um / (1 + REDSHIFT)))
            ),
        ),
        "a free redshift": Case(
            fixed,
            points,
            [
                create_uniform_cells(0.5, 1.5, 50, 2),
                create_uniform_cells(10, 13, 240, 10),
                create_uniform_cells(0.05, 0.6, 200),
            ],
            lambda um, slope, log_l, z: (
                to_jy(compute_curved_sed(um / (1 + z), slope, 1), z) * 10**log_l
            ),
            properties={"redshift_min": 0.05, "redshift_max": 0.6},
        ),
        "a spectrum with its calibration": Case(
            fixed,
            points,
            [
                create_uniform_cells(0.8, 1.2, 30, 2),
                create_uniform_cells(10.8, 11.2, 40, 10),
                create_normal_cells(0.2, 2, 100, 1, 0.2),
            ],
            compute_slope_flux,
            segments=((spectrum_um, spectrum, 0.05 * spectrum),),
        ),
    }
    correlated = (
        "an AGN beside its host",
        "an absent AGN",
        "upper limits and a negative flux",
        "emulator error and an extra error",
        "a spectrum with its calibration",
    )
    options = {"model_error": 0.15, "reject_outlier": False}
    return cases | {
        f"{name}, with model error": replace(cases[name], fit=cases[name].fit | options)
        for name in correlated
    }
