"""Step functions in formulas, which are held at their observed values while a slope is taken."""

from dataclasses import dataclass, fields, replace
from typing import Any

from catreg.formula.deparse import deparse_expression
from catreg.formula.environment import Environment
from catreg.formula.functions.operators import COMPARISONS
from catreg.formula.syntax import (
    Apply,
    Chain,
    Expression,
    Name,
    list_variable_names,
    strip_namespace,
)
from catreg.formula.values import Factor
from catreg.prediction.engine.case_frames import CaseFrame

STEP_OPERATORS = {*COMPARISONS, "%/%", "%in%"}
STEP_FUNCTIONS = {
    *("floor", "ceiling", "trunc", "round", "signif", "sign", "as.integer", "rank"),
    *("cut", "findInterval", "match", "factor", "as.factor", "ordered", "as.ordered"),
    *("as.Date", "year", "quarter", "month", "day", "yday", "hour"),
}
"""Any other function that returns a factor, text or a logical is a step function too."""
OBSERVED_PREFIX = "(observed) "


@dataclass(frozen=True)
class HeldStepsEnvironment(Environment):
    """Evaluates step functions on the copies of columns that ``hold_steps`` adds to the data."""

    def evaluate_expression(self, expression: Expression) -> Any:
        held_names = [
            x for x in list_variable_names(expression) if OBSERVED_PREFIX + x in self.data.columns
        ]
        if not held_names:
            return super().evaluate_expression(expression)
        if not _is_step_function(expression):
            value = super().evaluate_expression(expression)
            if not isinstance(value, Factor):
                return value
        observed = self.data.assign(**{x: self.data[OBSERVED_PREFIX + x] for x in held_names})
        environment = replace(Environment(**_get_fields(self)), data=observed)
        return environment.evaluate_expression(expression)


def hold_steps(scenario: CaseFrame, columns: list[str]) -> CaseFrame:
    """Return a scenario in which later changes to `columns` affect no step function."""
    fit, data = scenario.fit, scenario.apply_derive()
    environment = HeldStepsEnvironment(**_get_fields(fit.training_data.frame.environment))
    copies = {OBSERVED_PREFIX + name: data[name] for name in columns if name in data}
    return replace(
        scenario,
        fit=fit.replace_training_frame(replace(fit.training_data.frame, environment=environment)),
        data=scenario.data.assign(**copies),
    )


def _get_fields(environment: Environment) -> dict[str, Any]:
    return {field.name: getattr(environment, field.name) for field in fields(Environment)}


def _is_step_function(expression: Expression) -> bool:
    match expression:
        case Chain(_, operations):
            return operations[-1][0] in STEP_OPERATORS
        case Apply(function, _, "(") if isinstance(name := strip_namespace(function), Name):
            return (
                deparse_expression(name).removeprefix("np.").removeprefix("numpy.")
                in STEP_FUNCTIONS
            )
    return False
