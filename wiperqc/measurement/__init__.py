"""The figures that a specification names, and its limits on them. None of this needs a model."""
