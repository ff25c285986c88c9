"""Graph-based semi-supervised SVDD (Duong et al. 2015), as a later public reimplementation reads it."""

import numpy as np
from scipy.sparse.csgraph import laplacian
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.svm import OneClassSVM

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.kernel import TOLERANCE
from wiperqc.detectors.baselines.svdd import SVDD
from wiperqc.detectors.ranges import Count, NonNegative
from wiperqc.labels import NORMAL, UNLABELED


@estimator
class S3SVDD(SVDD):
    """SVDD whose distances vary little along a graph of the normal and unlabelled rows.

    It minimises a'(K_LL + 4 graph_weight K_AL' L K_AL) a, with K_AL the kernel between all rows and the labelled
    ones, and L the Laplacian of their undirected k-nearest-neighbour graph, weighted by the same kernel.

    Parameters
    ----------
    k : int, default=3
        The neighbours of a row in the graph.
    graph_weight : float, default=0.1
        The weight of the graph's roughness. At 0 this is SVDD.
    nu : float, default=0.1
        The largest share of the labelled normals that may be left outside.
    gamma : float or None, default=None
        The kernel is exp(-gamma |x - y|^2) on z-scores. None takes 1 over the number of columns.
    log_score : bool, default=False
        Score by -log sum_i a_i k(x_i, x), which ranks rows alike and has no ceiling.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import S3SVDD
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = S3SVDD().fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "s3svdd"
    learns_from = (NORMAL, UNLABELED)
    max_rows = 5_000  # K_AL and the dual's matrix are dense.

    k: Count = 3
    graph_weight: NonNegative = 0.1

    def _solve(self, rows: np.ndarray, labels: np.ndarray) -> OneClassSVM:
        graph = kneighbors_graph(rows, min(self.k, len(rows) - 1), mode="distance")
        graph.data = np.exp(-self.gamma_ * graph.data**2)
        k_al = rbf_kernel(rows, rows[labels == NORMAL], gamma=self.gamma_)
        roughness = k_al.T @ (laplacian(graph.maximum(graph.T)) @ k_al)
        quadratic = k_al[labels == NORMAL] + 4 * self.graph_weight * roughness
        return OneClassSVM(kernel="precomputed", nu=self.nu, tol=TOLERANCE).fit(quadratic)
