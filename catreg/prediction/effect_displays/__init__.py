"""The interface of R's effects package: `Effect` and the functions that call it."""
