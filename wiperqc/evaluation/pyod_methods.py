"""Any PyOD detector as a method, named `pyod:` and its class, such as `pyod:SO_GAAL`."""

import io
import pkgutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import field
from importlib import import_module
from inspect import getmembers, isabstract, isclass, signature
from typing import Any

import numpy as np
import torch

from wiperqc.detectors.base import DetectorError, estimator
from wiperqc.detectors.baselines.base import BaselineDetector
from wiperqc.errors import WiperQCError

PYOD_PREFIX = "pyod:"


def pyod_class(method: str) -> type:
    """Case, hyphens and underscores do not count. A class that is not named like its module goes by the module."""
    try:
        import pyod.models
        from pyod.models.base import BaseDetector
    except ImportError as error:
        raise WiperQCError(f'{method} needs PyOD; install the extra: pip install ".[pyod]"') from error
    wanted = _plain(method.removeprefix(PYOD_PREFIX))
    for entry in pkgutil.iter_modules(pyod.models.__path__):
        if _plain(entry.name) != wanted:
            continue
        try:
            module = import_module(f"pyod.models.{entry.name}")
        except ImportError as error:
            raise WiperQCError(f"{method} needs a further library ({error}); install it") from error
        for _, found in getmembers(module, isclass):
            if issubclass(found, BaseDetector) and found.__module__ == module.__name__ and not isabstract(found):
                return found
    raise WiperQCError(f"PyOD has no detector {method!r}; name one as in pyod:AutoEncoder or pyod:SO_GAAL")


def pyod_hyperparameters(method: str) -> list[str]:
    """The names that the constructor of this PyOD detector takes."""
    return list(signature(pyod_class(method)).parameters)


@estimator
class PyodDetector(BaselineDetector):
    """Fits the normal and unlabelled rows and keeps PyOD's threshold. It cannot be saved, as PyOD's state is a pickle.

    Columns become z-scores, or with `min_max` run from 0 to 1.
    """

    method = "PyOD"
    needs_normal = False

    name: str = "pyod:ECOD"
    settings: Mapping[str, Any] = field(default_factory=dict)
    min_max: bool = False
    random_state: int = 0

    def _scaling(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (rows.min(axis=0), np.ptp(rows, axis=0)) if self.min_max else super()._scaling(rows)

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        known, supplied = pyod_hyperparameters(self.name), {"random_state": self.random_state}
        supplied["n_features"] = rows.shape[1]
        settings = {name: value for name, value in supplied.items() if name in known} | dict(self.settings)
        with self._contained():
            self.model_ = pyod_class(self.name)(**settings)
            self.model_.fit(rows)
            self.threshold_ = float(self.model_.threshold_)

    def training_scores(self) -> np.ndarray:
        """PyOD's own scores of the training rows."""
        return np.ravel(self.model_.decision_scores_)

    def _score(self, rows: np.ndarray) -> np.ndarray:
        with self._contained():
            return np.ravel(self.model_.decision_function(rows))

    @contextmanager
    def _contained(self) -> Iterator[None]:
        """PyOD's networks print their progress, draw from the global generators, and raise errors of any kind."""
        numpy_state = np.random.get_state()  # noqa: NPY002
        try:
            with (
                redirect_stdout(io.StringIO()),
                redirect_stderr(io.StringIO()),
                warnings.catch_warnings(action="ignore"),
                torch.random.fork_rng(devices=[]),
            ):
                np.random.seed(self.random_state)  # noqa: NPY002
                torch.manual_seed(self.random_state)
                yield
        except Exception as error:
            cause = " ".join(str(error).split())
            raise DetectorError(f"{self.name} failed ({cause}); check its hyperparameters in PyOD's manual") from error
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002


def _plain(name: str) -> str:
    return name.replace("_", "").replace("-", "").casefold()
