"""Rows to train on, and what a model makes of new parts."""

import numpy as np

import wiperqc
from tests.sounds import RATE
from wiperqc.training.findings import findings


def rows_of(sounds, label, name=None):
    sounds = {f"{name or label} {number}": sound for number, sound in enumerate(sounds)}
    return wiperqc.extract(sounds, sample_rate=RATE, labels=[label] * len(sounds)).table


def said(model):
    return " ".join(findings(model))


def flagged(model, sounds):
    return sum(wiperqc.inspect(sound, model, sample_rate=RATE).verdict in ("review", "fail") for sound in sounds)


def scores_of(model, table, group=0):
    return model.row_scorer.score(table[model.columns].to_numpy(float), np.full(len(table), group))


def share_flagged(model, table, group=0):
    return np.mean(scores_of(model, table, group) > model.threshold)
