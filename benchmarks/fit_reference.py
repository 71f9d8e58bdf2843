"""A slow estimate of ln Z that shares only the likelihood with sedcat's sampler.

Many particles are annealed in the original parameters, with no amplitude mapped, and bridge
sampling then compares them with scikit-learn's Gaussian mixture. Unlike importance sampling,
that does not rely on the mixture's tails.
"""

import warnings

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logsumexp, ndtr
from sklearn.mixture import GaussianMixture


class Particles:
    """In the space where the prior is the standard normal."""

    def __init__(self, likelihood, n, rng):
        self.likelihood, self.rng, self.scale = likelihood, rng, 0.5
        self.x = rng.standard_normal((n, likelihood.n_dim))
        self.log_l = self.compute_log_likelihood(self.x)

    def compute_log_likelihood(self, x):
        return self.likelihood(ndtr(x).T, mapped=False)

    def accept_proposals(self, trial, power):
        log_l = self.compute_log_likelihood(trial)
        log_odds = power * (log_l - self.log_l) + log_prior(trial) - log_prior(self.x)
        taken = log_odds > np.log(self.rng.random(len(trial)))
        self.x[taken], self.log_l[taken] = trial[taken], log_l[taken]
        return taken

    def run_mcmc(self, power, n_moves):
        """Differential evolution, in all directions at once and in random subspaces by turns."""
        n, rng = len(self.x), self.rng
        for move in range(n_moves):
            jump = self.x[rng.permutation(n)] - self.x[rng.permutation(n)]
            jump *= self.scale * np.exp(rng.standard_normal((n, 1)))
            if move % 2:
                jump *= 2 * (rng.random(jump.shape) < 0.25)
            taken = self.accept_proposals(self.x + jump, power)
            if not move % 2:
                self.scale *= np.exp(taken.mean() - 0.25)

    def run_annealing(self, n_moves):
        def compute_excess_size(step):
            goal = np.log(0.6 * np.isfinite(self.log_l).sum())
            return 2 * logsumexp(step * self.log_l) - logsumexp(2 * step * self.log_l) - goal

        n, power = len(self.x), 0.0
        while power < 1:
            step = (
                1 - power
                if compute_excess_size(1 - power) > 0
                else brentq(compute_excess_size, 1e-30, 1 - power)
            )
            power = min(power + step * (1 + 1e-12), 1)
            weights = np.exp(step * self.log_l - logsumexp(step * self.log_l))
            chosen = self.rng.choice(n, n, p=weights)
            self.x, self.log_l = self.x[chosen], self.log_l[chosen]
            self.run_mcmc(power, n_moves)


def log_prior(x):
    return -0.5 * (x**2).sum(axis=1) - 0.5 * x.shape[1] * np.log(2 * np.pi)


def solve_bridge_equation(of_posterior, of_mixture):
    """ln Z from ln(likelihood * prior / mixture) at equally many draws from each."""

    def compute_imbalance(ln_z):
        return expit(of_mixture - ln_z).mean() - expit(ln_z - of_posterior).mean()

    return brentq(compute_imbalance, of_posterior.min() - 50, of_posterior.max() + 50)


def run_bridge_sampling(particles, mixture, n_rounds, n_moves):
    def log_ratio(x, log_l):
        return log_l + log_prior(x) - mixture.score_samples(x)

    estimates = []
    for _ in range(n_rounds):
        drawn = particles.rng.permutation(mixture.sample(len(particles.x))[0])
        log_l = particles.compute_log_likelihood(drawn)
        of_mixture = log_ratio(drawn, log_l)
        of_posterior = log_ratio(particles.x, particles.log_l)
        estimates.append(solve_bridge_equation(of_posterior, of_mixture))
        # Jumps to the mixture's draws let particles pass between modes.
        taken = of_mixture - of_posterior > np.log(particles.rng.random(len(drawn)))
        particles.x[taken], particles.log_l[taken] = drawn[taken], log_l[taken]
        particles.run_mcmc(1, n_moves)
    return np.mean(estimates[n_rounds // 3 :])


def estimate_reference_ln_z(likelihood, seed=0, *, n_particles=5000, n_moves=16, n_rounds=24):
    """ln Z, and half the difference between two independent populations.

    Each is bridged to the other's mixture: its own would fit it too well, and lower ln Z.
    """
    populations, mixtures = [], []
    for own_seed in (2 * seed, 2 * seed + 1):
        particles = Particles(likelihood, n_particles, np.random.default_rng(own_seed))
        particles.run_annealing(n_moves)
        snapshots = []
        for _ in range(3):
            particles.run_mcmc(1, n_moves)
            snapshots.append(particles.x.copy())
        state = np.random.RandomState(own_seed)
        mixture = GaussianMixture(16, max_iter=20, reg_covar=1e-8, random_state=state)
        with warnings.catch_warnings(action="ignore"):
            mixtures.append(mixture.fit(np.vstack(snapshots)))
        populations.append(particles)
    one, other = (
        run_bridge_sampling(particles, mixture, n_rounds, n_moves // 4)
        for particles, mixture in zip(populations, mixtures[::-1], strict=True)
    )
    return (one + other) / 2, abs(one - other) / 2
