"""Figures of sound quality after their standards. Where a figure needs it, samples are in pascals."""
