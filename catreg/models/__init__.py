"""The public fitters and their result classes."""
