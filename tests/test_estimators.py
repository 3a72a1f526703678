import warnings

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import gdlab
from gdlab import datasets
from gdlab.estimators import LinearRegression, LogisticRegression
from tests.helpers import NIST_SETS, nist, random_regression

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
HOUSES, PENGUINS = datasets.load_ames(), datasets.load_penguins()
FEATURES, SIZES = HOUSES[datasets.AMES_FEATURES], PENGUINS[datasets.PENGUIN_FEATURES]


def weights(model):
    return np.r_[model.intercept_, np.ravel(model.coef_)]


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression()], ids=repr)
def test_scikit_learns_own_checks(model):
    with warnings.catch_warnings():
        # Its toy classes are separable, and the warning about that is right.
        warnings.simplefilter("ignore", ConvergenceWarning)
        results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_grid_search_over_a_pipeline_with_text_labels():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__l2": [0.001, 100]})
    search.fit(SIZES, PENGUINS["species"])
    assert search.best_params_ == {"logisticregression__l2": 0.001}
    assert search.predict(SIZES[:1]) == ["Adelie"]


def test_raw_data_agrees_with_statsmodels():
    theirs = sm.OLS(HOUSES["price"], sm.add_constant(FEATURES)).fit()
    ours = LinearRegression().fit(FEATURES, HOUSES["price"])
    assert_allclose(weights(ours), theirs.params, rtol=1e-8)
    for X, y in [(SIZES, PENGUINS["sex"] == "male"), (FEATURES, HOUSES["price"] > 200)]:
        theirs = sm.Logit(y, sm.add_constant(X)).fit(disp=False)
        assert_allclose(
            weights(LogisticRegression().fit(X, y)), theirs.params, rtol=1e-7
        )


def test_many_classes_agree_with_statsmodels():
    y = np.digitize(HOUSES["price"], [120, 160, 220])
    theirs = sm.MNLogit(y, sm.add_constant(FEATURES)).fit(disp=False).predict()
    ours = LogisticRegression().fit(FEATURES, y).predict_proba(FEATURES)
    assert_allclose(ours, theirs, atol=1e-7)


@pytest.mark.parametrize("target", ["sex", "species"])
def test_penalised_classifiers_agree_with_scikit_learn(target):
    y = PENGUINS[target]
    theirs = linear_model.LogisticRegression(
        C=1 / (333 * 0.02), solver="newton-cg", tol=1e-12
    )
    theirs = make_pipeline(StandardScaler(), theirs).fit(SIZES, y)
    ours = LogisticRegression(l2=0.02).fit(SIZES, y)
    assert_allclose(ours.coef_, theirs[1].coef_ / theirs[0].scale_, rtol=1e-6)
    assert_allclose(ours.predict_proba(SIZES), theirs.predict_proba(SIZES), atol=1e-7)


def test_ridge_agrees_with_scikit_learn():
    theirs = make_pipeline(StandardScaler(), linear_model.Ridge(alpha=2930 * 0.5))
    models = [theirs, LinearRegression(l2=0.5)]
    assert_allclose(
        *[m.fit(FEATURES, HOUSES["price"]).predict(FEATURES) for m in models]
    )


def test_the_default_is_unpenalised():
    model = LogisticRegression().fit([[0], [1], [2], [3]], [0, 1, 0, 1])
    assert model.coef_.item() == pytest.approx(0.908, abs=5e-4)


@pytest.mark.parametrize("name", [name for name in NIST_SETS if "NoInt" not in name])
def test_certified_digits_or_a_warning(name):
    features, y, certified = nist(name)
    if name == "Filip":
        with pytest.warns(ConvergenceWarning, match="collinear"):
            LinearRegression().fit(features, y)
        return
    digits = {"Norris": 9, "Pontius": 9, "Longley": 9, "Wampler5": 5}.get(name, 6)
    model = LinearRegression().fit(features, y)
    assert_allclose(weights(model), certified, rtol=10.0**-digits)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[-2], [-1], [1], [2]], [0, 0, 1, 1]),
        ([[-2], [0], [0], [2]], [0, 0, 1, 1]),
        (SIZES, PENGUINS["species"]),
        (SIZES[["bill_depth_mm", "body_mass_g"]], PENGUINS["species"]),
        (np.c_[FEATURES, HOUSES.index == 7], HOUSES["price"] > 200),
    ],
    ids=["whole", "tied", "three species", "one species", "one row in thousands"],
)
def test_separable_classes_warn_and_the_cure_works(X, y):
    with pytest.warns(ConvergenceWarning, match="separable.*no optimum.*l2=0.01"):
        assert np.isfinite(LogisticRegression().fit(X, y).coef_).all()
    assert LogisticRegression(l2=0.01).fit(X, y).run_.status == "converged"


def test_overlapping_classes_with_extreme_scores_do_not_warn():
    X = SIZES[["bill_length_mm", "flipper_length_mm"]]
    model = LogisticRegression().fit(X, PENGUINS["species"])
    assert np.ptp(model.decision_function(X), axis=1).max() > 20


@pytest.mark.parametrize(
    ("kind", "y"),
    [(LinearRegression, HOUSES["price"]), (LogisticRegression, HOUSES["price"] > 200)],
)
def test_constant_and_duplicated_columns_change_no_prediction(kind, y):
    expected = kind().fit(FEATURES, y).predict(FEATURES)
    constant = FEATURES.assign(always=0.1)
    assert_allclose(kind().fit(constant, y).predict(constant), expected)
    twice = FEATURES.assign(metres=FEATURES["living_area"] * 0.0929)
    with pytest.warns(ConvergenceWarning, match="living_area, metres are collinear"):
        assert_allclose(kind().fit(twice, y).predict(twice), expected)


@pytest.mark.parametrize("d", [30, 2500])
@pytest.mark.parametrize("kind", [LinearRegression, LogisticRegression])
def test_more_columns_than_rows(kind, d):
    X, y = random_regression(0, n=10, d=d)[0][:, 1:], np.arange(10) % 2
    with pytest.warns(ConvergenceWarning, match="more weights than rows"):
        model = kind().fit(X, y)
    assert_allclose(model.predict(X), y, atol=1e-6)
    assert isinstance(model.run_.method, gdlab.Newton if d == 30 else gdlab.LBFGS)


@pytest.mark.parametrize(
    ("rate", "message"), [(1e-5, "stopped short"), (5, "diverged")]
)
def test_a_chosen_method_that_fails_says_so(rate, message):
    with pytest.warns(ConvergenceWarning, match=message):
        LinearRegression(method=gdlab.GradientDescent(rate)).fit(
            FEATURES, HOUSES["price"]
        )


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [2]], ["a", "a"], "one class"),
        ([[1], [2], [3]], ["a", np.nan, "b"], "y has a missing value.* row 1"),
        ([[1], [2], [3]], ["a", None, "b"], "y has a missing value.* row 1"),
        ([[1], [np.nan]], [0, 1], "X has a missing value.* row 1, column 0"),
    ],
)
def test_bad_input(X, y, message):
    with pytest.raises(ValueError, match=message):
        LogisticRegression().fit(X, y)


def test_a_wrong_width_at_prediction():
    model = LinearRegression().fit([[1], [2], [3]], [3, 5, 7])
    with pytest.raises(ValueError, match=r"2 features.*expecting 1"):
        model.predict([[1, 2]])


def test_a_long_table_starts_from_a_sample_and_ends_at_the_same_optimum():
    health = datasets.load_rand_health()
    X, y = health.drop(columns="visits"), health["visits"] > 0
    model = LogisticRegression().fit(X, y)
    assert model.run_.path[0].any()
    theirs = sm.Logit(y, sm.add_constant(X)).fit(disp=False)
    assert_allclose(weights(model), theirs.params, rtol=1e-7)


def test_constant_pixels_do_not_keep_a_penalised_fit_from_converging():
    pixels, labels = datasets.load_digits()
    assert LogisticRegression(l2=0.001).fit(pixels, labels % 2).run_.n_steps < 10


@pytest.mark.parametrize(("n", "d", "k"), [(40, 600, 2), (600, 12, 30), (60, 300, 8)])
def test_wide_data_and_many_classes_agree_with_scikit_learn(n, d, k):
    X, y = datasets.make_blobs(n, d, k)
    theirs = linear_model.LogisticRegression(C=100 / n, solver="newton-cg", tol=1e-10)
    theirs = make_pipeline(StandardScaler(), theirs).fit(X, y)
    ours = LogisticRegression(l2=0.01).fit(X, y)
    assert isinstance(ours.run_.method, gdlab.LBFGS)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-7)


def test_newton_takes_over_where_l_bfgs_is_slow():
    rng = np.random.default_rng(0)
    X = (
        rng.normal(size=(1500, 150))
        * np.logspace(0, -3, 150)
        @ rng.normal(size=(150, 150))
    )
    model = LogisticRegression().fit(X, rng.integers(2, size=1500))
    assert model.run_.path[0].any()
    assert (type(model.run_.method), model.run_.status) == (gdlab.Newton, "converged")


def test_a_warning_does_not_advise_the_penalty_that_is_in_force():
    twice = FEATURES.assign(metres=FEATURES["living_area"] * 0.0929)
    model = LinearRegression(l2=0.01, method=gdlab.GradientDescent(0.01), max_steps=5)
    with pytest.warns(ConvergenceWarning, match="stopped short") as caught:
        model.fit(twice, HOUSES["price"])
    assert "penalty" not in str(caught[0].message)


def test_tables_and_labels_of_the_wrong_kind():
    with pytest.raises(ValueError, match="most have a single row"):
        LogisticRegression().fit(FEATURES, (HOUSES["price"] * 1000).round().astype(int))
    with pytest.raises(ValueError, match=r"dates.*'sold'"):
        LinearRegression().fit(
            FEATURES.assign(sold=np.datetime64("2010")), HOUSES["price"]
        )
    with pytest.raises(TypeError, match="toarray"):
        LinearRegression().fit(csr_array(FEATURES), HOUSES["price"])


@pytest.mark.parametrize("others", [0, 20])
def test_a_fit_that_collinear_powers_spoil_says_so(others):
    years = np.linspace(1990, 2020, 300)
    noise = np.random.default_rng(0).normal(size=(300, others))
    X = np.c_[years[:, None] ** np.arange(1, 5), noise]
    with pytest.warns(ConvergenceWarning, match="predictions suffer too"):
        model = LinearRegression().fit(X, np.sin(years / 5))
    assert gdlab.diagnose(model.run_).verdict != "healthy"


def test_a_column_repeated_in_other_units_spoils_no_prediction():
    celsius, y = np.random.default_rng(0).normal(20, 5, (2, 30))
    with pytest.warns(ConvergenceWarning, match="collinear") as caught:
        model = LinearRegression().fit(np.c_[celsius, 1.8 * celsius + 32], y)
    assert "suffer" not in str(caught[0].message)
    assert model.run_.status == "converged"


def test_collinear_columns_are_not_blamed_for_a_slow_rate():
    X = np.c_[np.arange(30), np.eye(3)[np.arange(30) % 3]]
    model = LinearRegression(method=gdlab.Adam(0.05), max_steps=50)
    with pytest.warns(ConvergenceWarning, match="collinear.*Raise max_steps") as caught:
        model.fit(X, 30_000 + 900 * X[:, 0])
    assert "suffer" not in str(caught[0].message)
