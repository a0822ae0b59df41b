"""The interface of R's ggeffects package: `ggpredict`."""
