"""The pipeline that every fitter runs, auxiliary refits, and the warnings about a fit."""
