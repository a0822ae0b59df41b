"""Choice data: reshaping, choice sets, the chosen rows and negated columns."""
