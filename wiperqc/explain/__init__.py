"""From a score to its neighbours, its events and its sentence."""
