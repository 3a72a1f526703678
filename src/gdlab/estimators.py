"""Linear and logistic regression for real work, with scikit-learn's interface.

Both z-score the features inside, fit through :func:`gdlab.minimize`, and report weights
in the original units. By default they are unpenalised and need no tuning.
A fit that stops short, or whose optimum is missing or not unique, gives a
``ConvergenceWarning`` that names the cause. A constant column just gets a weight of 0.

A Newton step takes about n p² + p³ operations for p weights (columns times classes,
for three or more), and an L-BFGS step about n p. The default is Newton's method where
that is cheap. Elsewhere L-BFGS goes first, and hands over if it has not converged in
half the time that Newton's would take; past 2,000 weights it works alone.
"""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gdlab._blocks import row_blocks
from gdlab._checks import Array, check_number, refuse_missing, refuse_sparse_or_dates
from gdlab.diagnosis.detectors import classifies_every_row
from gdlab.diagnosis.fit_warnings import complaint
from gdlab.minimization import minimize
from gdlab.objectives.classification import Logistic, Softmax, sigmoid, softmax
from gdlab.objectives.linear import LinearObjective
from gdlab.objectives.regression import LeastSquares
from gdlab.optimizers.base import Optimizer
from gdlab.optimizers.lbfgs import LBFGS
from gdlab.optimizers.newton import MAX_NEWTON_WEIGHTS, Newton
from gdlab.penalties import L2
from gdlab.scaling import Standardizer

__all__ = ["LinearRegression", "LogisticRegression"]

_NEWTON_STEPS, _OTHER_STEPS = 100, 5000
_FEW_STEPS = 25  # of L-BFGS, which seldom needs fewer
_SAMPLE_EVERY = 13


class _LinearModel(BaseEstimator):  # type: ignore[misc]
    coef_: Array
    intercept_: Any

    def __init__(
        self,
        *,
        l2: float = 0.0,
        method: Optimizer | None = None,
        max_steps: int | None = None,
        tol: float | None = None,
        batch_size: int | None = None,
        seed: int = 0,
    ) -> None:
        self.l2 = l2
        self.method = method
        self.max_steps = max_steps
        self.tol = tol
        self.batch_size = batch_size
        self.seed = seed

    def _validated(self, X: ArrayLike, y: ArrayLike, **options: Any) -> Any:
        if not issparse(X):  # which scikit-learn names itself
            refuse_sparse_or_dates(X, "X")
        try:
            return validate_data(self, X, y, dtype=np.float64, **options)
        except (TypeError, ValueError):
            # scikit-learn says that a value is missing, but not where.
            refuse_missing(X, "X")
            refuse_missing(y, "y")
            raise

    def _fit(self, kind: type[LinearObjective], features: Array, y: ArrayLike) -> Array:
        """Return the fitted weights in the original units, the intercept first."""
        check_number(self.l2, "l2", zero_allowed=True)
        scaler = Standardizer().fit(features)
        # Built in place: transform, then add_intercept, would hold the data twice.
        # A gradient reads a long table fastest by columns, and a batch reads rows.
        n, d = features.shape
        X = np.empty((n, d + 1), order="F" if n > d and not self.batch_size else "C")
        X[:, 0] = 1
        for rows in row_blocks(n):
            X[rows, 1:] = (features[rows] - scaler.mean_) / scaler.scale_
        cost = kind(X, y)
        theta = _head_start(cost, self.l2) if self.method is None else None
        for method, steps in self._stages(cost):
            usual = 1e-7 if isinstance(method, LBFGS) else 1e-10
            tol = usual if self.tol is None else self.tol
            self.run_ = minimize(
                cost + L2(self.l2) if self.l2 else cost,
                method,
                theta,
                max_steps=steps,
                tol=tol,
                batch_size=self.batch_size,
                seed=self.seed,
                record_every=None if np.prod(cost.shape) <= MAX_NEWTON_WEIGHTS else 50,
            )
            theta = self.run_.theta
            over = self.run_.status != "max_steps" or self.run_.escaped
            if over or (not self.l2 and classifies_every_row(cost, theta)):
                break
        names = getattr(self, "feature_names_in_", range(features.shape[1]))
        if message := complaint(self.run_, cost, ["intercept", *names], tol):
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return scaler.unscale_weights(self.run_.theta)

    def _stages(self, cost: LinearObjective) -> list[tuple[Optimizer, int]]:
        """Return the methods to try in turn, each with the most steps it may take."""
        if self.method is None and self.batch_size is not None:
            raise ValueError("batch_size needs a method, such as gdlab.Adam(0.01)")
        price = _price_of_newton(cost)
        first = self.method or (
            Newton(refinements=1) if price < _FEW_STEPS else LBFGS()
        )
        most = _NEWTON_STEPS if isinstance(first, Newton) else _OTHER_STEPS
        if self.method is not None or self.max_steps is not None:
            return [(first, most if self.max_steps is None else self.max_steps)]
        stages = [(first, most)]
        if isinstance(first, LBFGS) and np.prod(cost.shape) <= MAX_NEWTON_WEIGHTS:
            stages = [(first, price // 2), (Newton(refinements=1), _NEWTON_STEPS)]
        pause = 30 if isinstance(first, Newton) else 60  # to see if the classes part
        if not (self.l2 or isinstance(cost, LeastSquares)) and stages[0][1] > pause:
            stages.insert(0, (first, pause))
        return stages

    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "coef_")
        features = self._validated(X, "no_validation", reset=False)
        scores: Array = features @ self.coef_.T + self.intercept_
        return scores


def _price_of_newton(cost: LinearObjective) -> int:
    """Return roughly how many L-BFGS steps take as long as a fit by Newton's method."""
    n, p = cost.n_examples, int(np.prod(cost.shape))
    if p > MAX_NEWTON_WEIGHTS:
        return _OTHER_STEPS
    steps = 1 if isinstance(cost, LeastSquares) else 8
    # Products of matrices run some 20 times as fast, and any step has an overhead.
    return steps * (n * p**2 + 5 * p**3) // (20 * (n * p + 100_000))


def _head_start(cost: LinearObjective, l2: float) -> Array | None:
    """Fit a sample of a long table, to spare the first Newton steps on all of it."""
    sample = cost.batch(np.arange(0, cost.n_examples, _SAMPLE_EVERY))
    n_weights = int(np.prod(cost.shape))
    if _price_of_newton(cost) >= _FEW_STEPS or sample.n_examples < max(
        1000, 20 * n_weights
    ):
        return None
    if isinstance(cost, LeastSquares):  # which one step solves from anywhere
        return None
    # The slight penalty keeps the weights modest if the sample alone is separable.
    slight = L2(l2 + 1 / sample.n_examples, spare_intercept=False)
    return minimize(sample + slight, Newton(), max_steps=20, tol=1e-3).theta


class LinearRegression(RegressorMixin, _LinearModel):  # type: ignore[misc]
    """Least squares, with an optional ridge penalty.

    Args:
        l2: The strength γ of an L2 penalty on the weights of the *z-scored* features.
            On n rows it matches ``StandardScaler`` followed by ``Ridge(alpha=n * l2)``.
        method: Any optimiser, which will see z-scored features.
        max_steps: The most updates: by default 100 for Newton, and otherwise 5,000.
        tol: The tolerance of :func:`gdlab.minimize`: by default 1e-10, and 1e-7 for
            L-BFGS, where each further digit takes as long as the first.
        batch_size: Rows for each update of ``method``; all of them by default.
        seed: The seed of the batches.

    Attributes:
        coef_: A slope for each feature, in the original units.
        intercept_: The prediction when every feature is zero.
        run_: The :class:`gdlab.Run`, which holds the z-scored training data.

    Example:
        >>> LinearRegression().fit([[1], [2], [3]], [3, 5, 7]).predict([[4]]).round(9)
        array([9.])
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the weights to a table of features and a numeric target."""
        theta = self._fit(LeastSquares, *self._validated(X, y, y_numeric=True))
        self.intercept_, self.coef_ = float(theta[0]), theta[1:]
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return a prediction for each row."""
        return self._scores(X)


class LogisticRegression(ClassifierMixin, _LinearModel):  # type: ignore[misc]
    """Logistic regression for two classes, and softmax regression for more.

    The settings are those of :class:`LinearRegression`. On n rows, ``l2`` matches
    scikit-learn's ``StandardScaler`` and then ``LogisticRegression(C=1 / (n * l2))``.

    Attributes:
        classes_: The labels, sorted.
        coef_: Slopes in the original units. Two classes have one row, for the log-odds
            of the second. More have a row each, centred so that the rows sum to zero.
        intercept_: One for each row of ``coef_``.
        run_: The :class:`gdlab.Run`, which holds the z-scored training data.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the weights to a table of features and labels of any kind."""
        refuse_missing(y, "y")
        features, labels = self._validated(X, y)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {classes[0]}; two are needed")
        if len(classes) > 50 and np.median(np.bincount(codes)) == 1:
            raise ValueError(
                f"y has {len(classes):,} classes, and most have a single row. Use "
                "LinearRegression if it is a quantity, or merge the rare classes"
            )
        if len(classes) == 2:
            theta = self._fit(Logistic, features, codes)[:, None]
        else:
            theta = self._fit(Softmax, features, codes)
            theta -= theta.mean(axis=1, keepdims=True)
        self.classes_, self.intercept_, self.coef_ = classes, theta[0], theta[1:].T
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the scores: one for each row, or for each row and class."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return a probability for each row and class."""
        scores = self._scores(X)
        return sigmoid(scores * [-1, 1]) if len(self.classes_) == 2 else softmax(scores)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the likeliest label for each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: np.ndarray = self.classes_[likeliest]
        return labels
