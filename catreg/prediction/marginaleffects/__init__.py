"""The interface of R's marginaleffects package: predictions, comparisons, slopes and grids."""
