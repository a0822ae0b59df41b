"""The estimated shape of `clm`'s log-gamma link, as one more parameter of a cumulative model."""

from dataclasses import fields, replace

import numpy as np
import scipy

from catreg.core.parameters import Parameter, deduplicate_labels
from catreg.core.predictor import LinearPredictorTerm, Predictor
from catreg.errors import CatregError
from catreg.estimation.estimator import Parametrization
from catreg.families.cumulative import Cumulative
from catreg.families.links import LINKS
from catreg.families.log_gamma import LogGammaBlock, LogGammaCumulative
from catreg.models.ordinal.construction import build_cumulative_block
from catreg.models.ordinal.spec import CumulativeSpec, OrdinalData

SHAPE_PARAMETER = Parameter("lambda", "lambda", block="link")


def add_shape_parameter[S: CumulativeSpec](spec: S) -> S:
    if spec.designs[2].terms.terms or spec.designs[2].terms.offsets:
        raise CatregError(
            'catreg does not support scale with link="log-gamma". Omit scale, or use another link.'
        )
    return replace(
        spec,
        family=LogGammaCumulative(spec.family.link, spec.family.thresholds),
        parameters=deduplicate_labels([*spec.parameters, SHAPE_PARAMETER]),
    )


def build_shape_block(
    spec: CumulativeSpec, data: OrdinalData
) -> tuple[LogGammaBlock, Parametrization]:
    """The starting values are those of the probit model, whose shape is zero."""
    probit_spec = replace(spec, family=Cumulative(LINKS["probit"], spec.family.thresholds))
    block, base = build_cumulative_block(probit_spec, data)
    parametrization = Parametrization(
        scipy.linalg.block_diag(base.coefficient_transform, 1),
        np.append(base.aliased, False),
        np.append(base.start, 0),
    )
    arrays = {field.name: getattr(block, field.name) for field in fields(block) if field.init}
    return LogGammaBlock(**arrays), parametrization


def prepend_shape_predictor(predictor: Predictor, parameter_index: int) -> Predictor:
    """Make the coefficient at `parameter_index` the first linear predictor."""
    ones, direction = np.ones((1, len(predictor.cases))), predictor.invariant_direction
    shifted = (x._replace(rows=slice(x.rows.start + 1, x.rows.stop + 1)) for x in predictor.terms)
    return replace(
        predictor,
        terms=(LinearPredictorTerm(ones, np.array([[parameter_index]]), slice(0, 1)), *shifted),
        offset=np.pad(predictor.offset, ((1, 0), (0, 0))),
        invariant_direction=None if direction is None else np.append(0, direction),
    )
