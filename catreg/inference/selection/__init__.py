"""Model selection by adding and dropping single terms."""
