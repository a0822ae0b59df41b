"""The result of `clogit`: R's fields and generics."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Unpack, cast

import numpy as np
import pandas as pd

from catreg.arrays import Array, TableLike
from catreg.core.estimate import SampleSize
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, format_list, match_argument
from catreg.families.matched_logit import build_subset_chain
from catreg.models.base import Model
from catreg.models.matched.spec import ClogitSpec, MatchedData, build_stratum_keys
from catreg.summaries.clogit import ClogitLayout, ClogitStatistics
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table

CONCORDANCE_LABELS = ("concordant", "discordant", "tied.x", "concordance", "std")


class ClogitPrediction(NamedTuple):
    """The list that R's `predict` returns with `se.fit = TRUE`."""

    fit: pd.Series
    se_fit: pd.Series


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clogit(Model[ClogitSpec, MatchedData]):
    @property
    def layout(self) -> ClogitLayout:
        return ClogitLayout(self, cast(ClogitStatistics, self.statistics))

    @property
    def coefficients(self) -> pd.Series:
        return self.coef()

    @property
    def var(self) -> pd.DataFrame:
        return self.covariance

    @property
    def n(self) -> float:
        return self.layout.statistics.row_count

    @property
    def sample_size(self) -> SampleSize:
        """Stata's table counts rows, not strata."""
        return self.estimate.sample_size or SampleSize(len(self.training_data.frame), self.n)

    @property
    def nevent(self) -> float:
        return self.statistics.nobs

    @property
    def iter(self) -> int:
        return self.estimate.convergence.iterations

    @property
    def score(self) -> float:
        return self.layout.statistics.score_statistic

    @property
    def concordance(self) -> pd.Series:
        return pd.Series(self.layout.statistics.concordance, CONCORDANCE_LABELS)

    @property
    def linear_predictors(self) -> pd.Series:
        rows = self.training_data.frame.cases
        return self.fitted()[np.isin(rows.output_indices, rows.indices)]

    def summary(
        self,
        digits: int | None = None,
        *,
        conf_int: float = 0.95,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> ClogitSummary:
        self.layout.build_interval_table(conf_int)  # validates the level
        table = build_styled_table(self, digits, style, **options)
        formatter = partial(self.layout.format_summary, level=conf_int)
        return ClogitSummary(self, digits, table, formatter, level=conf_int)

    def coef(self) -> pd.Series:
        return self._label_coefficients()

    def vcov(self) -> pd.DataFrame:
        return self.covariance

    def model_matrix(self, data: TableLike | None = None) -> pd.DataFrame:
        """Return the design without an intercept, on the training rows or on `data`."""
        frame = self.training_data.frame if data is None else self._evaluate_newdata(data).frame
        return pd.DataFrame(
            self.spec.build_columns(frame)[0].T, frame.cases.index, self.spec.labels
        )

    def fitted(self) -> pd.Series:
        """As in R, return the linear predictors, with the columns centered at their means."""
        return cast(pd.Series, self.predict(reference="sample")).add(self._mean_offset)

    def residuals(self, type: str = "martingale") -> pd.Series:
        """Return each row's response minus its expectation, or the deviance transform of that."""
        type, data = match_argument("type", type, ("martingale", "deviance")), self.training_data
        expected = self._compute_expected_events()
        residuals = data.is_event - expected
        if type == "deviance":
            squares = -2 * (residuals + np.log(np.where(data.is_event, expected, 1)))
            residuals = np.sign(residuals) * np.sqrt(np.maximum(squares, 0))
        return data.frame.cases.to_series(residuals)

    def predict(
        self,
        newdata: TableLike | None = None,
        type: str = "lp",
        se_fit: bool = False,
        *,
        reference: str = "strata",
    ) -> pd.Series | ClogitPrediction:
        """Return log odds ratios ("lp") or odds ratios ("risk") against the `reference` means.

        "expected" is each training row's probability, given its stratum's number of events.
        """
        type = match_argument("type", type, ("lp", "risk", "expected"))
        reference = match_argument("reference", reference, ("strata", "sample", "zero"))
        if type == "expected":
            if newdata is not None or se_fit:
                raise CatregError(
                    'type="expected" conditions on the observed events, so it takes neither '
                    'newdata nor se_fit. Use type="risk".'
                )
            return self.training_data.frame.cases.to_series(self._compute_expected_events())
        frame = self._build_prediction_frame(newdata, reference)
        X, offset = self.spec.build_columns(frame)
        if reference != "zero":
            X, offset = X - self._compute_means(frame, reference), offset - self._mean_offset
        eta = np.nan_to_num(self.estimates) @ X + offset
        values = eta if type == "lp" else np.exp(eta)
        if not se_fit:
            return frame.cases.to_series(values)
        errors = np.linalg.norm(self.estimate.covariance_factor.T @ X, axis=0)
        errors = errors if type == "lp" else errors * values
        return ClogitPrediction(frame.cases.to_series(values), frame.cases.to_series(errors))

    @property
    def _mean_offset(self) -> float:
        frame = self.training_data.frame
        offset = self.spec.designs[0].compute_vector_offset(frame)
        return 0.0 if offset is None else float(np.average(offset, weights=frame.weights))

    def _build_prediction_frame(self, newdata: TableLike | None, reference: str) -> ModelFrame:
        if newdata is None:
            return self.training_data.frame
        if reference != "strata":
            return self._evaluate_newdata(newdata).frame
        labels = [*self.spec.variable_labels, *self.spec.strata_labels]
        return self.training_data.frame.evaluate_newdata(newdata, labels)

    def _compute_means(self, frame: ModelFrame, reference: str) -> Array:
        """Return the (columns, rows) or (columns, 1) training means for the rows of `frame`."""
        data = self.training_data
        X, _ = self.spec.build_columns(data.frame)
        if reference == "sample":
            # R does not center indicator columns.
            is_centered = ~np.isin(X, (-1, 0, 1)).all(axis=1)
            return np.asarray(np.average(X, 1, data.frame.weights) * is_centered)[:, None]
        keys = build_stratum_keys(frame, self.spec.strata_labels)
        codes = data.strata.labels.get_indexer(keys)
        if len(unknown := keys[(codes < 0) & keys.notna()].unique()):
            raise CatregError(
                f"newdata has the strata {format_list(map(str, unknown))}, which were not fitted. "
                'Pass reference="sample" or reference="zero".'
            )
        means = pd.DataFrame(X.T).groupby(data.codes).mean().to_numpy().T
        return np.where(codes < 0, np.nan, means[:, codes])

    def _compute_expected_events(self) -> Array:
        """In a stratum without both responses, the condition determines each row's response."""
        data = self.training_data
        X, offset = self.spec.build_columns(data.frame)
        eta, expected = np.nan_to_num(self.estimates) @ X + offset, data.is_event.astype(float)
        # Strata of weight zero are not fitted, but have expectations too.
        for rows, is_valid, _ in replace(data, strata=data.mixed_strata).iterate_row_tables():
            event_counts = (data.is_event[rows] & is_valid).sum(axis=0)
            chain = build_subset_chain(np.where(is_valid, eta[rows], -np.inf), event_counts)
            expected[rows[is_valid]] = chain.compute_selection_probabilities().sum(axis=1)[is_valid]
        return expected


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClogitSummary(Summary[Clogit]):
    level: float

    def to_frame(self) -> pd.DataFrame:
        if self.stata_table is not None:
            return self.stata_table.to_frame()
        return self.fit.layout.build_coefficient_table()

    @property
    def conf_int(self) -> pd.DataFrame:
        return self.fit.layout.build_interval_table(self.level)

    @property
    def logtest(self) -> pd.Series:
        return self._select_test("logtest")

    @property
    def waldtest(self) -> pd.Series:
        return self._select_test("waldtest")

    @property
    def sctest(self) -> pd.Series:
        return self._select_test("sctest")

    @property
    def concordance(self) -> pd.Series:
        return self.fit.concordance.iloc[-2:].set_axis(["C", "se(C)"])

    @property
    def rsq(self) -> pd.Series:
        null_loglik = self.fit.layout.statistics.null_loglik
        logliks = np.array([null_loglik - self.fit.loglik, null_loglik])
        return pd.Series(-np.expm1(2 * logliks / self.fit.n), ["rsq", "maxrsq"])

    def _select_test(self, name: str) -> pd.Series:
        return self.fit.layout.compute_global_tests().T[name].rename(None)
