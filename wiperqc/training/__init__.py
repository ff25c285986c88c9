"""From a dataset to a calibrated model, and what to tell the user about it."""
