"""One module for each descriptor family, or for a few that belong together. Each has a tuple `FAMILIES`."""
