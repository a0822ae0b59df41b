"""R's formula language: syntax, term algebra, values and evaluation."""
