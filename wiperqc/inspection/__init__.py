"""From one recording, many of them, or the rows of a table, to results."""
