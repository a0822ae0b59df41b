"""The variables of a fit's training data, which the tools summarize and set."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, TableLike
from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_suggestion
from catreg.formula.deparse import deparse_expression
from catreg.formula.pickling import reject_omitted_columns
from catreg.formula.syntax import (
    Apply,
    Chain,
    Expression,
    Name,
    Parenthesized,
    Prefix,
    list_variable_names,
)
from catreg.prediction.engine.case_frames import CaseFrame, DeriveArgument
from catreg.prediction.engine.case_indexers import CaseIndexer
from catreg.prediction.engine.relation_search import find_relations
from catreg.prediction.engine.relations import ColumnRelation
from catreg.prediction.engine.validation import (
    list_rule_inputs,
    validate_derive_rules,
    warn_if_derive_differs,
)
from catreg.prediction.engine.variables import DataVariable, is_categorical

FACTOR_FUNCTIONS = {"factor", "as.factor", "ordered", "as.ordered", "as.character", "reorder"}
GROUPING_FUNCTIONS = {"interaction": 0, "paste": 0, "paste0": 0, "ave": 1}
"""The index of the first argument that defines groups; all later unnamed arguments do too."""


class VariableCatalog:
    """Reads the training data lazily, so predictions on new data also work without it."""

    def __init__(
        self, fit: FittedModel, derive: DeriveArgument = None, is_weighted: bool = True
    ) -> None:
        self.fit, self.is_weighted = fit, is_weighted
        self.derive = None if derive is False else derive
        self._derive_rules = derive if isinstance(derive, Mapping) else {}
        self._has_rows = fit.training is not None
        if self._has_rows:
            fit.training_data.require_modelled_mean()
        self._detects_relations = self._has_rows and derive is not False and not callable(derive)
        self._variables: dict[str, DataVariable] = {}
        if self.derive is not None:
            validate_derive_rules(self.derive, self._settable_columns, fit.spec.predictor_names)
            warn_if_derive_differs(self.training_cases)

    # Cases

    @cached_property
    def training_cases(self) -> CaseFrame:
        return replace(self._raw_cases, relations=self.relations)

    @property
    def indexer(self) -> CaseIndexer:
        return self._raw_cases.indexer

    @cached_property
    def case_weights(self) -> Array:
        if not self.is_weighted:
            return np.ones(len(self._raw_cases))
        data = self.fit.training_data
        return self.indexer.align_case_values(data.weights, data.cases.index)

    def build_case_frame(self, newdata: TableLike) -> CaseFrame:
        return CaseFrame.from_newdata(self.fit, newdata, self.derive, self.relations)

    # Columns that are computed from others

    @cached_property
    def relations(self) -> tuple[ColumnRelation, ...]:
        """The predictors that are powers, logarithms or products of others."""
        if not self._detects_relations:
            return ()
        data = self._raw_cases.data
        # An aliased column duplicates others, so it matches relations that did not compute it.
        candidates = set(self.fit.spec.predictor_names) - set(self.fit.aliased_columns)
        kinds = {x: data[x].dtype.kind for x in self._settable_columns if x in candidates}
        numeric = [x for x, kind in kinds.items() if kind in "fiu"]
        categorical = [x for x, kind in kinds.items() if kind in "ObU" or x in self._factor_columns]
        declared_sources = {
            name: list_rule_inputs(rule) if isinstance(rule, str) else numeric
            for name, rule in self._derive_rules.items()
        }
        categorical += self.indexer.alternative_columns
        return find_relations(data, numeric, categorical, declared_sources)

    @cached_property
    def computed_columns(self) -> list[str]:
        """The targets of `relations`, in evaluation order."""
        return [relation.target for relation in self.relations]

    @property
    def has_derive_function(self) -> bool:
        return callable(self.derive) or any(map(callable, self._derive_rules.values()))

    def find_dependent_columns(self, column: str) -> list[str]:
        """Return `column` and all columns that may change with it."""
        if callable(self.derive):
            return list(dict.fromkeys([column, *self.fit.spec.predictor_names]))
        columns = [column, *self._derive_rules]
        for relation in self.relations:
            if any(name in columns for name in relation.columns):
                columns.append(relation.target)
        return list(dict.fromkeys(columns))

    # Names

    @cached_property
    def predictors(self) -> list[str]:
        """The predictors that can be set; the sources replace a column that is computed."""
        if not self._has_rows:
            return self.fit.spec.predictor_names
        texts = [rule for rule in self._derive_rules.values() if isinstance(rule, str)]
        sources = [name for text in texts for name in list_rule_inputs(text)]
        names = dict.fromkeys([*self.fit.spec.predictor_names, *sources])
        computed = {*self._derive_rules, *self.computed_columns}
        return [x for x in names if x in self._settable_columns and x not in computed]

    @cached_property
    def regressors(self) -> list[str]:
        """The predictors, except those that only an offset reads."""
        if self.has_derive_function:
            raise CatregError(
                "Cannot infer the input columns of a callable in derive. Name those variables "
                'explicitly, or pass R text, as in derive={"d": "abs(a - b)"}.'
            )
        in_terms = {name for term in self.term_variables for name in term}
        return [x for x in self.predictors if x in in_terms or not self.find_formula_labels(x)]

    @cached_property
    def input_columns(self) -> list[str]:
        """The columns that a prediction may read; a callable in `derive` may read any."""
        if not self.has_derive_function:
            return self.predictors
        columns = [x for x in self._settable_columns if x not in self.computed_columns]
        nonempty_columns = [x for x in columns if self.fit.data[x].notna().any()]
        return list(dict.fromkeys([*self.predictors, *nonempty_columns]))

    @cached_property
    def term_variables(self) -> list[tuple[str, ...]]:
        """For each term of each formula, the predictors that it reads."""
        results = []
        for term in (term for design in self.fit.spec.designs for term in design.terms.terms):
            names = [x for label in term for x in list_variable_names(self.expressions[label])]
            sources = dict.fromkeys(x for name in names for x in self._find_sources(name))
            results.append(tuple(x for x in sources if x in self.predictors))
        return list(dict.fromkeys(filter(None, results)))

    @property
    def expressions(self) -> Mapping[str, Expression]:
        """The variables of the formulas, by label."""
        return self.fit.training_data.frame.variables

    def find_formula_labels(self, column: str) -> list[str]:
        """Return the labels of the formula variables that read `column`."""
        labels = dict.fromkeys(x for design in self.fit.spec.designs for x in design.variables)
        return [x for x in labels if column in list_variable_names(self.expressions[x])]

    def is_untransformed(self, column: str) -> bool:
        """Whether no formula expression and no relation transforms `column`."""
        labels = self.find_formula_labels(column)
        is_bare = all(isinstance(self.expressions[x], Name) for x in labels)
        return is_bare and not any(column in relation.columns for relation in self.relations)

    # Variables

    def has_variable(self, name: str) -> bool:
        if not self._has_rows:
            return False
        column, _, alternative = str(name).partition(":")
        return str(name) in self._settable_columns or (
            alternative in self.indexer.alternatives and column in self._settable_columns
        )

    def get_variable(self, name: str) -> DataVariable:
        """Return a column or, for a name such as "price:bus", one alternative's values of it."""
        if not isinstance(name, str):
            raise CatregError(f"A variable name must be a string, not {name!r}.")
        if name not in self._variables:
            self._variables[name] = self._build_variable(*self._parse_name(name))
        return self._variables[name]

    def get_focal_variable(self, name: str) -> DataVariable:
        """Like `get_variable`, but require that the predictions depend on it."""
        column = self.get_variable(name).column
        if column in self._derive_rules:
            raise CatregError(f"{column} is computed by derive. Set its source columns instead.")
        if column not in self.input_columns and column not in self.computed_columns:
            raise CatregError(
                f"{column} is not a predictor of this model. If a predictor is computed from it, "
                f'pass the rule, as in derive={{"name": "abs({column} - x)"}}.'
            )
        return self.get_variable(name)

    def split_by_alternative(self, variable: DataVariable) -> list[DataVariable]:
        """Return one variable per alternative that `variable` spans, or else `variable` itself."""
        if not variable.spans_alternatives:
            return [variable]
        return [self.get_variable(f"{variable.column}:{x}") for x in self.indexer.alternatives]

    @cached_property
    def _raw_cases(self) -> CaseFrame:
        return CaseFrame.from_newdata(self.fit, self.fit.data, self.derive)

    @cached_property
    def _settable_columns(self) -> list[str]:
        identifiers = *self.indexer.case_columns, *self.indexer.alternative_columns
        columns = self._raw_cases.data.columns.drop_duplicates(keep=False)
        return [x for x in columns if isinstance(x, str) and x not in identifiers]

    @cached_property
    def _factor_columns(self) -> set[str]:
        return {name for x in self.expressions.values() for name in _find_factor_inputs(x)}

    def _find_sources(self, column: str) -> list[str]:
        """Return the columns that `column` is ultimately computed from, or `column` itself."""
        for relation in self.relations:
            if relation.target == column:
                return [source for name in relation.columns for source in self._find_sources(name)]
        return [column]

    def _parse_name(self, name: str) -> tuple[str, str | None]:
        if name in self._settable_columns:
            return name, None
        column, _, alternative = name.partition(":")
        alternatives = self.indexer.alternatives
        if column not in self._settable_columns or not alternatives:
            reject_omitted_columns(self.fit.training_data.frame.environment.data, [name])
            raise CatregError(
                f"The model has no predictor {name!r}. {format_suggestion(name, self.predictors)}"
            )
        if alternative not in alternatives:
            raise CatregError(
                f"The model has no alternative {alternative!r}. "
                f"{format_suggestion(alternative, alternatives)}"
            )
        if not self.get_variable(column).is_alternative_specific:
            raise CatregError(
                f"{column} is the same for all alternatives. Pass {column!r}, not {name!r}."
            )
        return column, alternative

    def _build_variable(self, column: str, alternative: str | None) -> DataVariable:
        indexer, weights, values = self.indexer, self.case_weights, self._raw_cases.data[column]
        is_specific = indexer.is_alternative_specific(values)
        if alternative is not None:
            weights = weights * indexer.availability[indexer.alternatives.index(alternative)]
        if is_specific and alternative is None:
            weights = weights[indexer.case_indices]
        else:
            values = indexer.select_case_values(values, alternative)
        if not (is_used := (weights > 0) & values.notna().to_numpy()).all():
            values, weights = values[is_used], weights[is_used]
        if values.empty:
            raise CatregError(f"{column} has only missing values in the training data.")
        is_factor = is_categorical(values) or column in self._factor_columns
        environment = self.fit.training_data.frame.environment
        return DataVariable(
            column, values, weights, is_factor, environment, is_specific, alternative
        )


def parse_names(names: Any) -> list[str]:
    """Return the distinct names in a string or a sequence of strings."""
    items = list(names) if np.ndim(names) == 1 else [names]
    if not items or not all(isinstance(item, str) for item in items):
        raise CatregError(
            f"Variable names must be strings, as in 'age' or ['age', 'sex'], not {names!r}."
        )
    return list(dict.fromkeys(items))


def parse_settings(settings: Any, argument: str) -> dict[str, Any]:
    """Flatten a dict of settings by variable: `{"price": {"bus": 2}}` is `{"price:bus": 2}`."""
    if settings is None:
        return {}
    if not isinstance(settings, Mapping | pd.Series):
        raise CatregError(
            f'{argument} must be a dict, such as {{"age": 30}}, not {type(settings).__name__}.'
        )
    flattened: dict[str, Any] = {}
    for name, setting in settings.items():
        if isinstance(setting, Mapping):
            flattened |= {f"{name}:{alternative}": x for alternative, x in setting.items()}
        else:
            flattened[str(name)] = setting
    return flattened


def parse_selection(selection: Any, argument: str) -> dict[str, Any]:
    """Like `parse_settings`, but also accept names, whose setting is None."""
    if isinstance(selection, Mapping) and selection:
        return parse_settings(selection, argument)
    return dict.fromkeys(parse_names(selection))


def _find_factor_inputs(expression: Expression) -> Iterator[str]:
    """Yield the columns that `expression` converts to factors, such as x in `factor(x)`."""
    match expression:
        case Apply(function, arguments, _):
            name = deparse_expression(function)
            for index, (keyword, argument) in enumerate(arguments):
                if name in GROUPING_FUNCTIONS:
                    is_vector = name == "interaction" or not keyword
                    is_factor = is_vector and index >= GROUPING_FUNCTIONS[name]
                else:
                    is_data = keyword == "x" or not (keyword or index)
                    is_factor = is_data and name in FACTOR_FUNCTIONS
                if is_factor and isinstance(argument, Name):
                    yield from list_variable_names(argument)
                yield from _find_factor_inputs(argument)
        case Parenthesized(inner) | Prefix(_, inner):
            yield from _find_factor_inputs(inner)
        case Chain(first, operations):
            for operand in (first, *(x for _, x in operations)):
                yield from _find_factor_inputs(operand)
