"""The cumulative link log-likelihood: P(Y <= j) = F((threshold_j - location) / scale)."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import CaseInformation, Response
from catreg.data.numeric.compact import Columns
from catreg.data.numeric.products import compute_gram
from catreg.data.numeric.scaled_block import ScaledBlock
from catreg.families.base import CaseDerivatives, Family
from catreg.families.interval import compute_category_probabilities, evaluate_intervals
from catreg.families.links import INFINITE_THRESHOLD, Link
from catreg.families.thresholds import Thresholds

# The order of the information's entries. In names, u and v are the limits and z is the log scale.
ENTRY_ROWS = np.array([0, 0, 1, 0, 1, 2])
ENTRY_COLUMNS = np.array([0, 1, 1, 2, 2, 2])


@dataclass(frozen=True, eq=False, kw_only=True)
class CumulativeBlock(ScaledBlock):
    """The design arrays of a cumulative link model.

    `theta` holds the threshold parameters of the intercept and of each nominal column, then the
    location coefficients, then the log-scale coefficients. The linear predictors are the upper and
    the lower threshold of the case's category, each minus the location, and any log scale.
    """

    structure: Array
    """(thresholds, parameters)"""
    location: Columns
    nominal: Array
    """These two are (columns, cases), without an intercept."""

    case_fields = ("location", "nominal", "scale", "offset", "scale_offset")
    design_fields = ("location", "nominal", "scale")

    @property
    def threshold_parameter_count(self) -> int:
        """Including the nominal effects."""
        return int(self.structure.shape[1] * (1 + len(self.nominal)))

    def multiply_design(self, theta: Array) -> Array:
        return self._build_predictors(theta, outer_threshold=0.0)

    def compute_linear_predictors(self, theta: Array) -> Array:
        linear_predictors = self._build_predictors(theta, INFINITE_THRESHOLD)
        if self.offset is not None:
            linear_predictors[:2] -= self.offset
        if self.scale_offset is not None:
            linear_predictors[2] += self.scale_offset
        return linear_predictors

    def compute_case_gradients(self, score: Array) -> Array:
        u, v = score[0], score[1]
        location_rows, scale_rows = -self.location * (u + v), self.scale * score[-1]
        return np.vstack([self._scatter_to_thresholds(u, v), location_rows, scale_rows])

    def compute_gradient(self, score: Array) -> Array:
        u, v = score[0], score[1]
        gradients = [self.sum_by_threshold(u, v)]
        gradients += [self.sum_by_threshold(u * x, v * x) for x in self.nominal]
        gradients.append(-(self.location @ (u + v)))
        if len(self.scale):
            gradients.append(self.scale @ score[2])
        return np.concatenate(gradients)

    def compute_information(self, information: CaseInformation, predictor_count: int) -> Array:
        """T, X and S name the threshold, location and scale parameters."""
        X, S, (uu, uv, vv) = self.location, self.scale, information.values[:3]
        TT = self._compute_threshold_information(uu, uv, vv)
        TX = -(X @ self._scatter_to_thresholds(uu + uv, uv + vv).T).T
        XX = compute_gram(X, uu + 2 * uv + vv)
        if not len(S):
            return np.vstack([np.hstack([TT, TX]), np.hstack([TX.T, XX])])
        uz, vz, zz = information.values[3:]
        TS, XS = self._scatter_to_thresholds(uz, vz) @ S.T, -(X @ (S * (uz + vz)).T)
        return np.block([[TT, TX, TS], [TX.T, XX, XS], [TS.T, XS.T, compute_gram(S, zz)]])

    def sum_by_threshold(self, upper_values: Array, lower_values: Array) -> Array:
        """Map values at each case's two thresholds to totals for one set of their parameters."""
        codes, category_count = self.response.values, len(self.structure) + 1
        upper_totals = np.bincount(codes, upper_values, category_count)
        lower_totals = np.bincount(codes, lower_values, category_count)
        return np.asarray((upper_totals[:-1] + lower_totals[1:]) @ self.structure)

    def _build_predictors(self, theta: Array, outer_threshold: float) -> Array:
        codes, first_slope = self.response.values, self.threshold_parameter_count
        first_scale = first_slope + len(self.location)
        thresholds = np.zeros((1 + len(self.nominal), len(self.structure) + 2))
        thresholds[:, 1:-1] = theta[:first_slope].reshape(len(thresholds), -1) @ self.structure.T
        thresholds[0, 0], thresholds[0, -1] = -outer_threshold, outer_threshold
        has_scale = len(self.scale) > 0 or self.scale_offset is not None
        linear_predictors = np.empty((2 + has_scale, len(codes)))
        upper, lower = linear_predictors[0], linear_predictors[1]
        location = theta[first_slope:first_scale] @ self.location
        np.subtract(thresholds[0, 1:].take(codes), location, out=upper)
        np.subtract(thresholds[0].take(codes), location, out=lower)
        for effects, x in zip(thresholds[1:], self.nominal, strict=True):
            upper += effects[1:].take(codes) * x
            lower += effects.take(codes) * x
        if has_scale:
            linear_predictors[2] = theta[first_scale:] @ self.scale
        return linear_predictors

    def _compute_threshold_information(self, uu: Array, uv: Array, vv: Array) -> Array:
        if len(self.nominal):
            scatter = self._scatter_to_thresholds
            from_upper: Array = scatter(uu, uv) @ scatter(1, 0).T
            return np.asarray(from_upper + scatter(uv, vv) @ scatter(0, 1).T)
        # Without nominal effects, totals by category give the tridiagonal matrix of thresholds.
        codes, category_count = self.response.values, len(self.structure) + 1
        upper, cross, lower = (np.bincount(codes, x, category_count) for x in (uu, uv, vv))
        off_diagonal = np.diag(cross[1:-1], 1)
        tridiagonal: Array = np.diag(upper[:-1] + lower[1:]) + off_diagonal + off_diagonal.T
        return np.asarray(self.structure.T @ tridiagonal @ self.structure)

    def _scatter_to_thresholds(
        self, upper_values: Array | float, lower_values: Array | float
    ) -> Array:
        """Map values at each case's two thresholds to (threshold parameters, cases)."""
        case_count = self.case_count
        by_threshold = np.zeros((len(self.structure) + 2, case_count))
        lower_indices = self.response.values * case_count + np.arange(case_count)
        by_threshold.ravel()[lower_indices] = lower_values
        by_threshold.ravel()[lower_indices + case_count] = upper_values
        rows: Array = self.structure.T @ by_threshold[1:-1]
        return np.vstack([rows, *(rows * x for x in self.nominal)]) if len(self.nominal) else rows


@dataclass(frozen=True, eq=False)
class Cumulative(Family[CumulativeBlock]):
    """A case's likelihood needs only two thresholds, which `CumulativeBlock` selects.

    The mean needs all of them, so the linear predictors of `compute_mean` and `compute_limits`
    are the threshold parameters, the location and the log scale.
    """

    link: Link
    thresholds: Thresholds
    has_scale_effects: bool = False
    clip_bound: float | None = None
    """The bound at which R's `polr` clips the argument of the distribution function."""

    @property
    def is_concave(self) -> bool:
        return self.link.is_log_concave and not self.has_scale_effects

    def build_link(self, linear_predictors: Array) -> Link:
        """A subclass may read parameters of the link from `linear_predictors`."""
        return self.link

    def compute_limits(self, linear_predictors: Array) -> Array:
        """Return (thresholds, cases): the arguments of the distribution function."""
        distances = self.thresholds.structure @ linear_predictors[:-2] - linear_predictors[-2]
        return np.asarray(distances * np.exp(-linear_predictors[-1]))

    def compute_mean(self, linear_predictors: Array) -> Array:
        link = self.build_link(linear_predictors)
        return compute_category_probabilities(link, self.compute_limits(linear_predictors))

    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        upper, lower = linear_predictors[0], linear_predictors[1]
        if self.clip_bound is not None:
            upper, lower = np.minimum(upper, self.clip_bound), np.maximum(lower, -self.clip_bound)
        if len(linear_predictors) == 3:
            return self._evaluate_scaled(upper, lower, linear_predictors[2], response, order)
        loglik, u, v, *entries = evaluate_intervals(
            self.link, response.weights, upper, lower, order
        )
        if not order:
            return CaseDerivatives(loglik)
        if order == 1:
            return CaseDerivatives(loglik, np.array([u, v]))
        information = CaseInformation(ENTRY_ROWS[:3], ENTRY_COLUMNS[:3], np.array(entries))
        return CaseDerivatives(loglik, np.array([u, v]), information)

    def compute_margins(self, change: Array, response: Response) -> Array:
        codes, last_code = response.values, len(self.thresholds.structure)
        return np.stack([change[0] * (codes < last_code), -change[1] * (codes > 0)])

    def _evaluate_scaled(
        self, upper: Array, lower: Array, log_scale: Array, response: Response, order: int
    ) -> CaseDerivatives:
        inverse_scale = np.exp(-log_scale)
        upper, lower = upper * inverse_scale, lower * inverse_scale
        loglik, u, v, uu, uv, vv = evaluate_intervals(
            self.link, response.weights, upper, lower, order
        )
        if not order:
            return CaseDerivatives(loglik)
        score = np.array([u, v, -(u * upper + v * lower)])
        score[:2] *= inverse_scale
        if order == 1:
            return CaseDerivatives(loglik, score)
        uz, vz = u - uu * upper - uv * lower, v - uv * upper - vv * lower
        values = np.array([uu, uv, vv, uz, vz, -(uz * upper + vz * lower)])
        # One factor for each limit among an entry's two predictors.
        values[:5] *= inverse_scale
        values[:3] *= inverse_scale
        return CaseDerivatives(loglik, score, CaseInformation(ENTRY_ROWS, ENTRY_COLUMNS, values))
