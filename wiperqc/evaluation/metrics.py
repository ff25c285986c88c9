"""How well scores and flags tell faulty rows from good ones. A fault is a positive."""

import warnings

import numpy as np
from scipy.stats import ttest_rel, wilcoxon
from sklearn.metrics import roc_auc_score

PARTIAL_AUC_UP_TO = 0.1  # The false-alarm rate, as in the DCASE challenges.
METRICS = {
    "f1": "F1",
    "false_alarm_rate": "False alarms",
    "detection_rate": "Detection",
    "auc": "AUC",
    "partial_auc": "Partial AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced acc.",
    "specificity": "Specificity",
    "precision": "Precision",
    "seconds": "Seconds",
}


def measure(faulty: np.ndarray, scores: np.ndarray, flagged: np.ndarray) -> dict[str, float]:
    """The `METRICS` of a test, as shares. The partial AUC is 0.5 at chance, and precision is 0 without a flag."""
    caught, detection, false_alarms = np.sum(flagged & faulty), flagged[faulty].mean(), flagged[~faulty].mean()
    return {
        "f1": 2 * caught / (flagged.sum() + faulty.sum()),
        "false_alarm_rate": false_alarms,
        "detection_rate": detection,
        "auc": roc_auc_score(faulty, scores),
        "partial_auc": roc_auc_score(faulty, scores, max_fpr=PARTIAL_AUC_UP_TO),
        "accuracy": np.mean(flagged == faulty),
        "balanced_accuracy": (detection + 1 - false_alarms) / 2,
        "specificity": 1 - false_alarms,
        "precision": caught / max(flagged.sum(), 1),
    }


def paired_p_values(reference: np.ndarray, rival: np.ndarray) -> tuple[float, float]:
    """Of the one-sided t and Wilcoxon tests that `reference` is higher. NaN without two pairs or any difference."""
    differences = (reference - rival).round(12)  # Equal shares must tie, however they were divided out.
    if len(differences) < 2 or not differences.any():
        return np.nan, np.nan
    with warnings.catch_warnings(
        action="ignore", category=RuntimeWarning
    ):  # Of equal differences, whose t is infinite.
        t_test = ttest_rel(reference, rival, alternative="greater")
    return float(t_test.pvalue), float(wilcoxon(differences, alternative="greater").pvalue)
