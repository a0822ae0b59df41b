"""polars and Arrow types that pandas lacks."""

import polars as pl
import pyarrow as pa
import pytest

from catreg import *

ARTHRITIS = data("Arthritis")
WIDE_AGE = pl.col("Age").cast(pl.Int128)


@pytest.mark.parametrize("column", [WIDE_AGE, pl.concat_list(WIDE_AGE), pl.struct(WIDE_AGE)])
def test_unused_polars_column_does_not_affect_the_fit(column):
    table = pl.from_pandas(ARTHRITIS).with_columns(key=column)
    expected = glm("Sex ~ Age", binomial, ARTHRITIS)
    for source in table, table.lazy():
        fit = glm("Sex ~ Age", binomial, source)
        assert fit.estimates == pytest.approx(expected.estimates)
        assert predict(fit, source).to_numpy() == pytest.approx(predict(expected).to_numpy())


@pytest.mark.parametrize("dtype", [pl.Int128, pl.UInt128, pl.Decimal(38, 2)])
def test_wide_numeric_polars_column_is_numeric(dtype):
    frame = ARTHRITIS.assign(Age=ARTHRITIS.Age.where(ARTHRITIS.Age > 30))
    table = pl.from_pandas(frame).cast({"Age": dtype})
    expected = pytest.approx(glm("Sex ~ Age", binomial, frame).estimates)
    assert glm("Sex ~ Age", binomial, table).estimates == expected
    assert glm("Sex ~ Age", binomial, table.to_dict()).estimates == expected


def test_unconvertible_arrow_column_is_an_error_only_if_used():
    dates = pa.array([10**8] * 84, pa.date32())
    union = pa.UnionArray.from_sparse(pa.array([0] * 84, pa.int8()), [dates])
    table = pa.Table.from_pandas(ARTHRITIS).append_column("key", union)
    assert nobs(glm("Sex ~ Age", binomial, table)) == 84
    with pytest.raises(CatregError, match=r"key.*not numbers or text"):
        glm("Sex ~ key", binomial, table)
