"""The measurement system analysis: whether the test is fit to tell parts apart."""
