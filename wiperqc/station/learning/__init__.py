"""From the expert's answers to the next model."""
