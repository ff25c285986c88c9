"""The published methods that the default is compared with."""
