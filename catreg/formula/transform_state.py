"""All that a learning pass finds in the training data, and that prediction reuses."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from catreg.formula.context_calls import ContextCallState
from catreg.formula.deparse import deparse_expression
from catreg.formula.functions.states import CallState
from catreg.formula.inputs.column_types import ColumnType
from catreg.formula.syntax import Apply, Expression, iterate_nodes, list_variable_names


@dataclass(frozen=True, eq=False)
class TransformState:
    """Immutable, and free of references to the training arrays."""

    column_types: Mapping[str, ColumnType] = frozendict()
    """By name, for each column that was read."""
    call_states: Mapping[str, CallState | ContextCallState] = frozendict()
    """By the text of the call: levels, means, knots, breaks and so on."""

    def select_expressions(self, expressions: Collection[Expression]) -> TransformState:
        """Return the part of the state that `expressions` use."""
        names = {name for x in expressions for name in list_variable_names(x)}
        nodes = (node for x in expressions for node in iterate_nodes(x))
        labels = {deparse_expression(node) for node in nodes if isinstance(node, Apply)}
        return TransformState(
            frozendict({name: x for name, x in self.column_types.items() if name in names}),
            frozendict({label: x for label, x in self.call_states.items() if label in labels}),
        )


EMPTY_STATE = TransformState()
