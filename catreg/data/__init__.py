"""From tables to numeric arrays: validation, model frames, designs, choice sets and datasets."""
