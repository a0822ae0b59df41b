"""What the prediction interfaces share.

A `VariableCatalog` describes the training variables. It builds a `CaseFrame`, directly or through a
`PredictionGrid`, which gives a `Predictor`. An `Estimand` is a function of such predictors, an
`IntervalEstimator` adds its uncertainty, and `Curves` carries the result to the plots.
"""
