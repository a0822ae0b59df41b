"""What a fit is: a specification, an estimate, the call, and optionally the training data."""
