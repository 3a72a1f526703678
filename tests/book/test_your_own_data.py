"""Chapter 13's own cells, run on other files, in the forms that spreadsheets save."""

import gzip
import io
import re
import warnings

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from gdlab import datasets
from gdlab.datasets import tables
from tests.helpers import ROOT

NOTEBOOK = nbformat.read(ROOT / "chapters/13-your-own-data.ipynb", as_version=4)
CELLS = [cell for cell in NOTEBOOK.cells if cell.cell_type == "code"]
PROSE = "".join(cell.source for cell in NOTEBOOK.cells if cell.cell_type == "markdown")
N = 200
# Two dollar signs would start a formula in a figure, and this one cannot be parsed.
FEE = "fee_$_or_$"
TRUTH = {"area": 0.5, FEE: -2.0, "heating_oil": -30.0, "heating_wood": 45.0}


def flats():
    """Return a table whose rent is exactly 400 plus the weights in TRUTH."""
    rng = np.random.default_rng(0)
    area, fee = rng.uniform(300, 2500, N).round(1), rng.uniform(1, 40, N).round(2)
    heating = rng.choice(["gas", "oil", "wood"], N, p=[0.6, 0.2, 0.2])
    rent = 400 + area / 2 - 2 * fee - 30 * (heating == "oil") + 45 * (heating == "wood")
    columns = {"area": area, FEE: fee, "heating": heating, "rent": rent.round(2)}
    return pd.DataFrame(columns)


def lettings(labels):
    table = flats()
    chance = 1 / (1 + np.exp((table.pop("rent") - 1050) / 300))
    let = np.random.default_rng(1).random(N) < chance
    return table.assign(let=np.where(let, labels[1], labels[0]))


def csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def with_cell(table, column, value):
    table = table.astype({column: object})
    table.loc[6, column] = value
    return csv(table)


@pytest.fixture
def chapter(tmp_path):
    def run(content, target="rent", *, draw=False, samples=3, settings=(), **options):
        path = tmp_path / "mine.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        names = {}
        for cell in CELLS:
            if draw or "plt.show()" not in cell.source:
                source = cell.source.replace("plt.show()", "plt.gcf().canvas.draw()")
                exec(source.replace("SAMPLES = 200", f"SAMPLES = {samples}"), names)
            if "parameters" in cell.metadata.get("tags", []):
                names.update(PATH=path, TARGET=target, READ_OPTIONS=options)
                names.update(settings)
        return names

    with plt.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "These columns go outside")
        yield run
    plt.close("all")


def assert_true_fit(names):
    assert names["weights"]["rent"].to_dict() == pytest.approx(TRUTH)
    assert names["model"].intercept_ == pytest.approx(400)
    assert names["predicted"] == pytest.approx(names["y_test"].to_numpy())


def test_one_cell_holds_the_settings_and_no_result_is_quoted():
    assert sum("parameters" in cell.metadata.get("tags", []) for cell in CELLS) == 1
    assert "{eval}" not in PROSE


def test_a_quantity_gets_its_weights_in_original_units(chapter):
    names = chapter(csv(flats()), draw=True)
    assert_true_fit(names)
    assert names["diagnosis"].verdict == "healthy"
    assert len(plt.get_fignums()) >= 3


@pytest.mark.parametrize("labels", [("no", "yes $_$"), (False, True), (0, 1)])
def test_a_class_agrees_with_scikit_learn(chapter, labels):
    # The empty row changes the type that pandas gives to booleans and whole numbers.
    names = chapter(csv(lettings(labels)) + ",,,\n", "let", draw=True)
    X = pd.get_dummies(names["X_train"], drop_first=True)
    exact = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    exact.fit(X, names["y_train"])
    expected = dict(zip(X.columns, exact.coef_[0], strict=True))
    assert names["weights"][str(labels[1])].to_dict() == pytest.approx(expected, 1e-5)
    assert names["diagnosis"].verdict == "healthy"
    chances = exact.predict_proba(pd.get_dummies(names["X_test"], drop_first=True))
    loss = names["results"]["model, test rows"]["log loss"]
    assert loss == pytest.approx(log_loss(names["y_test"], chances), 1e-5)


def test_separable_classes_are_reported_and_penalised(chapter, capsys):
    names = chapter(datasets.csv_path("penguins").read_bytes(), "species", draw=True)
    assert "separable" in capsys.readouterr().out
    assert (names["model"].l2, names["diagnosis"].verdict) == (1 / 258, "healthy")
    assert list(names["weights"]) == ["Adelie", "Chinstrap", "Gentoo"]
    assert np.mean(names["predicted"] == names["y_test"]) > 0.95


def test_the_houses_need_only_a_path_and_a_target(chapter):
    names = chapter(datasets.csv_path("ames").read_bytes(), "price")
    assert not names["left_out"]
    assert names["references"] == ["North_Ames", "OneFam"]
    assert np.corrcoef(names["predicted"], names["y_test"])[0, 1] > 0.85


def test_a_repeated_column_is_named_and_spoils_no_other_weight(chapter, capsys):
    names = chapter(csv(flats().assign(metres=flats()["area"] / 10)))
    assert "Columns area, metres are" in capsys.readouterr().out
    assert names["weights"].loc["heating_wood", "rent"] == pytest.approx(45)
    assert names["predicted"] == pytest.approx(names["y_test"].to_numpy())
    assert names["thin"] == ["area", "metres"]


def test_more_columns_than_rows_are_penalised(chapter):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 35)))
    assert chapter(csv(flats().head(40).join(noise)))["model"].l2 == 1 / 30


def test_a_small_pure_category_spoils_no_other_weight(chapter, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"tenure": rng.normal(size=2000).round(2)})
    table["plan"] = rng.choice(["basic", "plus"], 2000)
    table["fraud"] = rng.random(2000) < 1 / (1 + np.exp(5.5 - 2 * table["tenure"]))
    plain = chapter(csv(table), "fraud")["weights"]["True"]
    table.loc[table.index[~table["fraud"]][:8], "plan"] = "legacy"
    names = chapter(csv(table), "fraud", draw=True)
    assert names["l2"] > 0
    assert "The penalty pulls" in capsys.readouterr().out
    assert names["weights"]["True"]["tenure"] == pytest.approx(plain["tenure"], 0.1)
    assert list(names["low"].index[names["low"]["True"].isna()]) == ["plan_legacy"]


def test_a_category_of_a_few_rows_or_groups_gets_no_interval(chapter):
    table = flats()
    table.loc[:3, "heating"] = "peat"
    assert chapter(csv(table))["thin"] == ["heating_peat"]
    owner = np.arange(N) % 20
    table = flats().assign(owner=owner, pilot=1 * (owner < 3))
    assert chapter(csv(table))["thin"] == []
    assert chapter(csv(table), settings={"GROUP": "owner"})["thin"] == ["pilot"]


def test_a_filled_gap_is_not_left_to_distort_the_weights_unseen(chapter, capsys):
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, 1000)
    pressure = 60 + 1.4 * age + rng.normal(0, 5, 1000)
    table = pd.DataFrame({"age": age, "pressure": pressure, "risk": pressure})
    table.loc[::4, "pressure"] = np.nan
    names = chapter(csv(table), "risk")
    assert names["weights"].loc["age", "risk"] > 0.5
    assert names["unfilled"]["risk"].tolist() == pytest.approx([0, 1], abs=1e-6)
    assert "which can distort any weight" in capsys.readouterr().out


def test_a_column_that_training_never_saw_vary_has_no_weight(chapter, capsys):
    days = pd.date_range("2024-01-01", periods=N)
    table = flats().assign(day=days, offer=1 * (np.arange(N) > 170))
    weights = chapter(csv(table), draw=True)["weights"]["rent"]
    assert weights.dropna().to_dict() == pytest.approx(TRUTH)
    assert "their effect is unknown: offer" in capsys.readouterr().out


def test_copied_rows_and_an_untested_class_are_mentioned(chapter, capsys):
    table = lettings(("no", "yes")).sort_values("let")
    table["seen"] = pd.date_range("2024-01-01", periods=N)
    chapter(csv(pd.concat([table.head(7), table]).assign(id=range(N + 7))), "let")
    printed = capsys.readouterr().out
    assert "in all these, and the target: 7" in printed
    assert "No test row is of the class no" in printed


def test_samples_with_too_few_different_rows_give_no_interval(chapter):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 41)).round(3))
    names = chapter(csv(table.add_prefix("x")), "x0", samples=10)
    assert names["weights"].notna().all(axis=None)
    assert names["low"].isna().all(axis=None)


def test_a_rare_reference_or_a_number_that_is_seldom_used_gets_no_interval(chapter):
    table = flats().assign(pool=0.0)
    table.loc[:2, "pool"] = 20, 30, 45
    assert chapter(csv(table))["thin"] == ["pool"]
    site = np.maximum(np.arange(N) // 2 - 49, 0)  # half of the rows are at one site
    table = flats().assign(site=site, kind=np.where(site, site % 2, 2).astype(str))
    settings = {"GROUP": "site"}
    names = chapter(csv(table), settings=settings, dtype={"kind": "category"})
    assert (names["references"][-1], names["thin"]) == ("2", ["kind_0", "kind_1"])


def test_complete_rows_that_lack_the_reference_say_nothing_of_its_rivals(chapter):
    table = flats()
    table.loc[table["heating"] == "gas", "area"] = np.nan
    unfilled = chapter(csv(table))["unfilled"]["rent"].dropna()
    assert unfilled.to_dict() == pytest.approx({"area": 0.5, FEE: -2})


def test_dates_that_serve_as_a_trend_still_split_the_rows(chapter):
    days = pd.date_range("2023-10-01", periods=N).strftime("%d/%m/%Y")
    content = csv(flats().assign(signed=days).sample(frac=1, random_state=0))
    names = chapter(content, converters={"signed": tables.in_years("%d/%m/%Y")})
    assert names["X_train"]["signed"].max() < names["X_test"]["signed"].min()


def test_the_date_of_a_rare_event_splits_nothing(chapter):
    days = pd.Series(pd.date_range("2023-10-01", periods=N))
    names = chapter(csv(flats().assign(complained=days.where(days.index % 2 == 0))))
    assert (names["dated_by"], len(names["place"])) == (None, N)


@pytest.mark.parametrize("form", ["%Y%m", "%m.%Y"])
def test_months_written_as_numbers_are_dates(chapter, form):
    months = pd.date_range("2005-01-01", periods=N, freq="MS").strftime(form)
    names = chapter(csv(flats().assign(signed=months)))
    assert (list(names["left_out"]), list(names["test"])) == (
        ["signed"],
        list(names["table"].index[150:]),
    )
    rates = np.random.default_rng(0).uniform(1.19, 1.209, N).round(4)
    assert "rate" in chapter(csv(flats().assign(rate=rates)))["numeric"]


@pytest.mark.parametrize("tick", ["x", "1"])
def test_a_target_of_ticks_is_told_its_cure(chapter, tick):
    content, words = csv(lettings(("", tick))), {"": "no", tick: "yes"}
    with pytest.raises(ValueError, match=re.escape(f"respelt({words})")):
        chapter(content, "let")
    names = chapter(content, "let", converters={"let": tables.respelt(words)})
    assert set(names["model"].classes_) == {"no", "yes"}


def test_a_strong_weight_is_not_taken_for_one_that_runs_away(chapter):
    names = chapter(datasets.csv_path("penguins").read_bytes(), "sex", samples=60)
    assert 0 < names["low"].loc["body_mass_g", "male"] < 0.006


def test_a_weight_that_runs_away_in_some_samples_gets_no_interval(chapter):
    hours = np.linspace(0, 10, 60).round(2)
    passed = hours > 5
    passed[[26, 33]] = True, False  # a sample without these two is separable
    table = pd.DataFrame({"study": hours, "passed": passed})
    names = chapter(csv(table), "passed", samples=20)
    assert (names["l2"], names["thin"]) == (0, ["study"])


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("Score", np.delete(np.arange(1, 36), [3, 9, 17, 22, 30]), False),
        ("YearsExperience", np.arange(1, 31), False),
        ("order", np.arange(1, 31), True),
        ("EmployeeNumber", np.arange(30) ** 2, True),
    ],
)
def test_a_running_number_is_told_from_a_measurement(name, values, is_id):
    table = pd.DataFrame({name: values, "other": np.cos(values)})
    assert (name in tables.unusable_columns(table)) == is_id


def test_no_split_is_advised_that_would_lose_most_rows():
    cabins = [f"C{k // 2}" for k in range(120)]
    assert tables.doubts_about_shuffling(pd.DataFrame({"cabin": cabins}))
    sparse = pd.DataFrame({"cabin": cabins + [None] * 400})
    assert not tables.doubts_about_shuffling(sparse)


def test_dates_in_eight_digits_are_dates(chapter):
    days = pd.date_range("2023-10-01", periods=N)
    content = csv(flats().assign(signed=days.strftime("%Y%m%d")))
    names = chapter(content)
    assert (names["dated_by"], list(names["left_out"])) == ("signed", ["signed"])
    timed = chapter(csv(flats().assign(signed=days.strftime("%Y%m%dT000000"))))
    assert list(timed["test"]) == list(names["test"])
    trend = chapter(content, converters={"signed": tables.in_years("%Y%m%d")})
    assert trend["features"]["signed"].between(2023.7, 2024.4).all()
    amounts = np.random.default_rng(0).integers(19_000_000, 21_000_000, N)
    assert "debt" in chapter(csv(flats().assign(debt=amounts)))["numeric"]


@pytest.mark.parametrize("tick", ["x", "1"])
def test_a_column_of_ticks_and_blanks_can_be_a_feature(chapter, tick):
    table, lift = flats(), np.arange(N) % 3 == 0
    table = table.assign(lift=np.where(lift, tick, ""), rent=table["rent"] + 70 * lift)
    names = chapter(csv(table))
    if tick == "1":
        assert """dtype={'lift': "category"}""" in names["left_out"]["lift"]
        names = chapter(csv(table), dtype={"lift": "category"})
    assert names["weights"].loc[f"lift_{tick}", "rent"] == pytest.approx(70)


def test_typed_keys_are_matched_or_mentioned():
    like = pd.DataFrame({"area": [70.0, np.nan, 90.0]})
    assert tables.new_rows({"AREA": 80}, like)["area"].tolist() == [80]
    with pytest.warns(UserWarning, match=r"are ignored: \['arae'\]"):
        new = tables.new_rows([{"area": 75}, {"Area": 80}, {"arae": 85}], like)
    assert new["area"].dropna().tolist() == [75, 80]


@pytest.mark.parametrize("engine", ["c", "python"])
def test_one_column_may_have_decimal_commas(engine):
    like, file = pd.DataFrame({"area": [70.0, 90.0]}), io.StringIO("area\n80,5\n")
    options = {"decimal": ",", "engine": engine}
    assert tables.new_rows(file, like, **options)["area"].tolist() == [80.5]
    assert "80,5 as 80.5" in tables.summary(file, "area", **options)


@pytest.mark.parametrize("engine", ["c", "python"])
def test_codes_declared_as_categories_keep_their_spelling(chapter, engine):
    codes = {"gas": "01", "oil": "1.10", "wood": "1.1"}
    content = csv(flats().assign(heating=flats()["heating"].map(codes)))
    names = chapter(content, dtype={"heating": "category"}, engine=engine)
    assert set(names["X_train"]["heating"]) == set(codes.values())
    typed = [{"area": 1000, FEE: 5, "heating": code} for code in codes.values()]
    rents = names["pipeline"].predict(tables.new_rows(typed, names["X_train"]))
    assert rents == pytest.approx([890, 860, 935], abs=0.1)


def test_a_typed_number_is_not_sent_to_the_reading_options():
    like = pd.DataFrame({"area": [70.0, 90.0]})
    with pytest.raises(ValueError, match=r"'80,5'.*no quotes") as error:
        tables.new_rows([{"area": 75}, {"area": "80,5"}], like, decimal=",")
    assert "READ_OPTIONS" not in str(error.value)


@pytest.mark.parametrize("columns", [["area"], ["heating"]])
def test_one_kind_of_feature_is_enough(chapter, columns):
    names = chapter(csv(flats()[[*columns, "rent"]]), draw=True)
    assert names["diagnosis"].verdict == "healthy"


PLAIN = csv(flats())
LINES = PLAIN.splitlines(keepends=True)
GERMAN = csv(flats(), sep=";", decimal=",")
COMMAS = csv(flats(), float_format="{:,.2f}".format)
HARMLESS = {
    "byte-order mark": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "empty rows": "".join([*LINES[:50], ",,,\n\n", *LINES[50:], ",,,\n,,,\n"]),
    "empty columns": PLAIN.replace("\n", ",,\n"),
    "a comma after each row": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "spaces": PLAIN.replace(",", ", ").replace("oil", "oil ", 9),
    "semicolons": csv(flats(), sep=";"),
    "tabs": csv(flats(), sep="\t"),
    "title": "Flats in May\n" + PLAIN,
    "padded title": "Flats in May,,,\n\n" + PLAIN,
    "a cell of spaces": PLAIN + "50,1,gas,  \n",
}
# The file, the options that the chapter shows for it, and the message without them.
DIALECTS = {
    "decimal commas": (GERMAN, 'decimal=","', 'decimal=","'),
    "thousands": (COMMAS, 'thousands=","', "'area'.*thousands=\",\""),
    "totals": (
        PLAIN + f"{flats()['area'].sum()},,,{flats()['rent'].sum()}\n",
        'skipfooter=1, engine="python"',
        "skipfooter=1",
    ),
    "windows": (
        csv(flats().assign(town="Zürich")).encode("cp1252"),
        'encoding="cp1252"',
        "cp1252",
    ),
}


@pytest.mark.parametrize("form", HARMLESS)
def test_some_forms_need_no_options(chapter, form):
    names = chapter(HARMLESS[form])
    assert_true_fit(names)
    assert len(names["table"]) == N


@pytest.mark.parametrize("form", DIALECTS)
def test_a_dialect_is_refused_until_its_options_are_given(chapter, form):
    content, options, message = DIALECTS[form]
    with pytest.raises(ValueError, match=message):
        chapter(content)
    assert f"`{options}`" in PROSE
    names = chapter(content, **eval(f"dict({options})"))
    assert_true_fit(names)
    assert len(names["table"]) == N


def test_all_the_forms_at_once(chapter):
    content = f"\ufeffFlats in May;;;\n{GERMAN};;;\n"
    assert_true_fit(chapter(content, "RENT", decimal=","))


def test_a_title_that_is_the_targets_name_is_blamed(chapter):
    for title in ("Rent\n", "Rent,,,\n"):
        with pytest.raises(ValueError, match="title"):
            chapter(title + PLAIN)
        assert_true_fit(chapter(title + PLAIN, skiprows=1))


def test_all_the_faults_are_reported_at_once_and_their_cures_work(chapter):
    table = flats().astype({"area": object})
    table[FEE] = table[FEE].astype(str) + "%"
    table.loc[N] = ["?", "n.a.", "oil.", None]
    with pytest.raises(ValueError, match="4 things") as error:
        chapter(csv(table))
    options = {"na_values": [], "converters": {}}
    for name, value in re.findall(r"[Aa]dd (\w+)=(.*?) to READ", str(error.value)):
        gather = options[name].extend if name == "na_values" else options[name].update
        gather(eval(value, {"tables": tables}))
    names = chapter(csv(table), **options)
    assert_true_fit(names)
    assert names["raw"]["heating"].iloc[-1] == "oil"


def test_signs_tell_labels_apart(chapter):
    table = flats().replace({"gas": "A", "oil": "A+", "wood": "A-"})
    assert chapter(csv(table))["weights"].loc["heating_A+", "rent"] == pytest.approx(
        -30
    )


def test_none_is_a_category_among_words_and_a_gap_among_numbers(chapter, capsys):
    table = flats().replace({"oil": "None"}).astype({"area": object})
    table.loc[N] = ["None", 1, "NA", None]
    names = chapter(csv(table))
    assert names["weights"].loc["heating_None", "rent"] == pytest.approx(-30)
    assert re.search("(?s)missing: 1 None.*missing: 1 NA", capsys.readouterr().out)


def test_the_summary_shows_what_reading_did_to_a_number(chapter, capsys):
    area = ["1.960", *(f"{a:,.0f}".replace(",", ".") for a in flats()["area"][1:])]
    chapter(csv(flats().assign(area=area), sep=";"))
    printed = capsys.readouterr().out
    assert "1.960 as 1.96" in printed
    assert printed.count("could 1.960 mean 1960?") == printed.count("could") == 1


def test_a_notebook_from_the_first_edition_still_reads_and_checks():
    def read(content, **options):
        with tables.explained_errors():
            raw = pd.read_csv(io.StringIO(content), index_col=False, **options)
        raw = tables.trimmed(raw)
        tables.check(raw, "rent")
        return raw

    assert not tables.unusable_columns(read(GERMAN, sep=";", decimal=","))
    shares = csv(flats().assign(area=flats()["area"].astype(str) + "%"))
    assert tables.is_number(read(shares, converters={"area": tables.without("%")}).area)
    for content, words in [
        (GERMAN, 'sep=";"'),
        ("Flats\n" + PLAIN, "skiprows=1"),
        (with_cell(flats(), "area", "?"), "data row 7"),
    ]:
        with pytest.raises(ValueError, match=words):
            read(content)


def test_a_stop_in_a_label_is_mentioned_and_stops_nothing(chapter):
    content = with_cell(flats(), "heating", "oil.")
    with pytest.warns(UserWarning, match=r"'oil\.'.*respelt.*kept apart"):
        tables.check(tables.trimmed(pd.read_csv(io.StringIO(content))), "rent")
    with pytest.warns(UserWarning, match="kept apart"):
        assert len(chapter(content)["table"]) == N


def test_whatever_pandas_can_open_is_read(chapter, tmp_path):
    content = "\ufeffFlats\n" + PLAIN
    packed = tmp_path / "flats.csv.gz"
    packed.write_bytes(gzip.compress(content.encode()))
    with gzip.open(packed, "rt", encoding="utf-8") as opened:
        for source in (
            packed,
            opened,
            io.StringIO(content),
            io.BytesIO(PLAIN.encode()),
        ):
            assert_true_fit(chapter("", settings={"PATH": source}))
            assert len(tables.new_rows(source, flats())) == N


def test_units_and_dates_follow_the_files_marks():
    content = "day;Price;share\n02.07.2024;1.200 €;5,8%\n13.07.2024;1.300,5;?\n"
    options = {"decimal": ",", "thousands": ".", "na_values": ["?"]}
    units = {"price": tables.without("€"), "share": tables.without("%")}
    table = tables.read(io.StringIO(content), "day", converters=units, **options)
    assert table.iloc[0].tolist() == ["02.07.2024", 1200, 5.8]
    assert table["Price"].iloc[1] == 1300.5
    options["converters"] = units | {"day": tables.in_years("%d.%m.%Y")}
    table = tables.read(io.StringIO(content), "day", **options)
    typed = [{"day": "02.07.2024", "price": 1200, "share": "5,8%"}]
    for rows in (table, tables.new_rows(typed, table, **options)):
        assert rows.iloc[0].tolist() == [2024.5, 1200, 5.8]


def test_a_footnote_is_named_and_its_cure_works(chapter):
    with pytest.raises(ValueError, match=r"footnote.*na_values=\['Source: us'\]"):
        chapter(PLAIN + "Source: us,,,\n")
    assert_true_fit(chapter(PLAIN + "Source: us,,,\n", na_values=["Source: us"]))


def test_repeated_subjects_are_noticed_without_id_in_their_name():
    rows = np.arange(N)
    for name, values, noticed in [
        ("SUBJECT", rows % 40, True),
        ("Patient no.", [f"P{i % 40}" for i in rows], True),
        ("Tier", rows // 5, True),
        ("patient_age", rows % 40, False),
    ]:
        table = flats().assign(**{name: values}, sex=rows // 5 % 2)
        cures = [d.split(": ")[1] for d in tables.doubts_about_shuffling(table)]
        assert cures == [f"set GROUP = {name!r}"] * noticed
    assert not tables.doubts_about_shuffling(flats().assign(age=rows // 5))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"converters": {"day": tables.in_years("%m/%d/%y")}},
        {"parse_dates": ["day"], "date_format": "%m/%d/%y"},
    ],
    ids=["as text", "as a trend", "parsed"],
)
def test_short_years_are_refused_only_if_their_century_is_in_doubt(chapter, options):
    def dated(first, freq):
        days = pd.date_range(first, periods=N, freq=freq).strftime("%m/%d/%y")
        return csv(flats().assign(day=days))

    with pytest.raises(ValueError, match="'day' gives years in two digits"):
        chapter(dated("1950", "QE"), **options)
    names = chapter(dated("1995", "ME"), **options)
    assert names["train"].max() < names["test"].min()


def test_subtotals_are_not_taken_for_examples(chapter):
    groups = [
        pd.concat([rows, rows.sum().to_frame().T.assign(heating=f"{name} Total")])
        for name, rows in flats().groupby("heating")
    ]
    with pytest.raises(ValueError, match=r"'gas Total' \(row \d+\) .* subtotal"):
        chapter(csv(pd.concat(groups)))
    assert not chapter(csv(flats().replace({"oil": "gas total"})))["left_out"]


def test_merged_cells_are_named_as_the_cause(chapter):
    table = flats().sort_values("heating")
    table["heating"] = table["heating"].mask(table["heating"].duplicated())
    assert "197 blanks" in chapter(csv(table))["left_out"]["heating"]


def test_a_typed_mark_for_a_gap_is_read_as_the_file_was(chapter):
    content = csv(flats().replace({"wood": "NA"}))
    row = {"area": 1000, FEE: 10, "heating": "NA"}
    for options in ({}, {"keep_default_na": False}):
        names = chapter(content, **options)
        new = tables.new_rows(row, names["features"], **options).fillna("(missing)")
        assert names["pipeline"].predict(new) == pytest.approx([925])


def test_a_category_of_the_test_rows_alone_is_named(chapter, capsys):
    table = flats().assign(day=pd.date_range("2024-01-01", periods=N))
    table.loc[N - 1, "heating"] = "peat"
    chapter(csv(table))
    assert "taken for the commonest heating: peat" in capsys.readouterr().out


def test_short_years_are_told_from_days():
    months = pd.date_range("2019-01-01", periods=36, freq="MS").strftime("%b-%y")
    panel = pd.DataFrame({"when": [*months, *months]})
    assert tables.time_column(panel) == "when"
    assert tables.time_order(panel["when"]).tolist() == [*range(1, 37)] * 2
    days = pd.date_range("2019-01-01", periods=365).strftime("%b-%d")
    assert tables.time_column(pd.DataFrame({"when": days})) is None


MONTHS = pd.date_range("2001-01-01", periods=N, freq="MS")
DAYS = pd.date_range("2001-05-01", periods=N, freq="5D")


@pytest.mark.parametrize(
    "when",
    [
        *(DAYS.strftime(f) for f in ("%F", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%y")),
        *(MONTHS.strftime(f) for f in ("%d.%m.%Y", "%Y-%m", "%b %Y")),
        pd.period_range("1959Q1", periods=N, freq="Q").astype(str),
    ],
    ids=lambda when: when[0],
)
def test_dated_rows_are_tested_on_the_latest_in_any_order(chapter, capsys, when):
    names = chapter(csv(flats().assign(when=when).sample(frac=1, random_state=0)))
    assert sorted(names["y_test"]) == sorted(flats()["rent"][150:])
    assert f"split by when: testing from {when[150]} on" in capsys.readouterr().out


def test_a_year_is_a_feature_and_orders_the_split(chapter):
    names = chapter(csv(flats().assign(Jahr=range(1820, 1820 + N))))
    assert names["X_train"]["Jahr"].max() == 1969 < names["X_test"]["Jahr"].min()
    assert len(names["blocks"]) == 12


def test_a_random_split_of_related_rows_is_questioned(chapter, capsys):
    rows = np.arange(N)
    chapter(csv(flats().assign(year=2000 + rows % 7, owner_id=rows % 60)))
    assert re.search("(?s)TIME = 'year'.*GROUP = 'owner_id'", capsys.readouterr().out)


def test_an_ambiguous_order_of_dates_is_asked_about(chapter):
    when = [f"{1 + i % 10}/{1 + i // 20}/2020" for i in range(N)]
    content = csv(flats().assign(when=when))
    with pytest.raises(ValueError, match="day or the month first"):
        chapter(content)
    names = chapter(content, parse_dates=["when"], date_format="%d/%m/%Y")
    dates = names["table"]["when"]
    assert dates[names["train"]].max() == "2020-08-05" < dates[names["test"]].min()


def test_dates_alone_can_give_a_trend(chapter):
    content = csv(pd.DataFrame({"date": DAYS, "rent": 5 * np.arange(N)}))
    with pytest.raises(ValueError, match="in_years"):
        chapter(content)
    names = chapter(content, converters={"date": tables.in_years("%Y-%m-%d")})
    assert names["weights"].loc["date", "rent"] == pytest.approx(365, abs=0.5)
    assert names["dated_by"] == "date"


@pytest.mark.parametrize(("groups", "has_interval"), [(40, True), (8, False)])
def test_a_group_stays_on_one_side(chapter, groups, has_interval):
    content = csv(flats().assign(Owner=np.arange(N) % groups))
    names = chapter(content, settings={"GROUP": "owner"}, draw=not has_interval)
    owners = [set(names["table"]["Owner"][names[part]]) for part in ("train", "test")]
    assert owners[0].isdisjoint(owners[1])
    assert len(names["blocks"]) == len(owners[0]) == 0.75 * groups
    assert names["low"].notna().all(axis=None) == has_interval
    assert_true_fit(names)


def test_the_intervals_are_as_wide_as_theory_says(chapter):
    noise = np.random.default_rng(4).normal(0, 20, N)
    names = chapter(csv(flats().assign(rent=flats()["rent"] + noise)), samples=100)
    X = np.c_[np.ones(150), names["prepared"]]
    errors = 20 * np.sqrt(np.diag(np.linalg.inv(X.T @ X)))[1:]
    widths = (names["high"] - names["low"])["rent"].to_numpy()
    assert widths == pytest.approx(2 * 1.96 * errors, rel=0.35)


def test_new_rows_are_read_like_the_training_rows(chapter, tmp_path):
    names = chapter(GERMAN, decimal=",")
    (tmp_path / "new.csv").write_text(f"HEATING;{FEE};Area\nOil;2,5;1000\n")
    cell = next(c.source for c in CELLS if c.source.startswith("NEW ="))

    def predict(new):
        exec(cell.partition("\n")[2], names | {"NEW": new}, found := {})
        return found["answers"].iloc[0, 0]

    row = {"area": 1000, FEE: 2.5, "heating": "oil"}
    assert predict(tmp_path / "new.csv") == predict([row]) == pytest.approx(865)
    with pytest.warns(UserWarning, match="heating = 'coal'"):
        tables.new_rows([row | {"heating": "coal"}], names["X_train"])
    complete = names["X_train"].dropna()
    first = complete.head(1).to_dict("records")[0]
    for name in first:
        with pytest.warns(UserWarning, match=f"had none.*: {re.escape(name)}"):
            tables.new_rows([first | {name: None}], complete)
    with pytest.warns(UserWarning, match="outside.*area"):
        predict([row | {"area": 9000}])
    with pytest.raises(ValueError, match="'big'"):
        predict([row | {"area": "big"}])
    with pytest.raises(ValueError, match="'heating'"):
        predict([{"area": 1000, FEE: 2.5}])


@pytest.mark.parametrize("column", ["area", "rent"])
@pytest.mark.parametrize("value", ["unknown", "3,5", "1,200", "$12", "12 kg", "inf"])
def test_one_stray_cell_is_named(chapter, column, value):
    with pytest.raises(ValueError, match="row 8") as error:
        chapter(with_cell(flats(), column, value))
    assert f"{column!r}, {value!r}" in str(error.value)


def test_a_stray_word_does_not_become_a_third_class(chapter, capsys):
    with pytest.raises(ValueError, match=r"na_values=\['maybe'\]"):
        chapter(with_cell(lettings((0, 1)), "let", "maybe"), "let")
    names = chapter(with_cell(lettings((False, True)), "let", "maybe"), "let")
    assert list(names["model"].classes_) == ["False", "True"]
    assert "dropped for a rare class: 1 maybe" in capsys.readouterr().out


def test_a_stray_word_is_not_blamed_on_decimal_commas(chapter):
    with pytest.raises(ValueError, match="'kaputt'"):
        chapter(GERMAN + "kaputt;1,5;gas;900\n", sep=";", decimal=",")


def test_points_for_thousands_need_their_own_option(chapter):
    content = csv(flats(), sep=";", float_format="{:_.2f}".format).replace(".", ",")
    content = re.sub(r"(?<=\d)_", ".", content)
    with pytest.raises(ValueError, match="thousands"):
        chapter(content, sep=";", decimal=",")
    assert_true_fit(chapter(content, sep=";", decimal=",", thousands="."))


def test_dropped_rows_are_counted(chapter, capsys):
    content = with_cell(flats(), "rent", "?") + ",,,\n,,,\n"
    assert_true_fit(chapter(content, na_values=["?"]))
    counts = "dropped for a missing target: 1\ndropped for a rare class: 0\n"
    assert f"{counts}rows kept: {N - 1}" in capsys.readouterr().out


def test_gaps_are_filled_from_the_training_rows(chapter):
    table = flats()
    table.loc[::10, ["area", "heating"]] = None
    names = chapter(csv(table))
    gaps = names["X_test"][names["X_test"]["area"].isna()]
    filled = names["prepare"].transform(gaps)["area"]
    assert set(filled) == {names["X_train"]["area"].median()}
    assert len(names["table"]) == N


def test_identifiers_are_left_out_and_named(chapter, capsys):
    rng = np.random.default_rng(2)
    useless = {
        "reference": [f"F-{i:04}" for i in range(N)],
        "row": range(N),
        "shuffled": 5000 + rng.permutation(N),
        "OwnerID": rng.integers(10**6, size=N),
        "listed": pd.date_range("2020-01-01", periods=N).strftime("%d.%m.%Y"),
        "town": "Ames",
    }
    assert_true_fit(chapter(csv(flats().assign(**useless))))
    printed = capsys.readouterr().out
    assert all(f"left out {name}: " in printed for name in useless)


def test_whole_numbers_that_measure_something_are_kept(chapter):
    area = np.random.default_rng(3).choice(2000, N, replace=False)
    assert not chapter(csv(flats().assign(area=area).sort_values("area")))["left_out"]


def test_numbers_can_be_declared_labels(chapter):
    content = csv(flats().replace({"gas": "1", "oil": "2", "wood": "3+"}))
    with pytest.raises(ValueError, match="category"):
        chapter(content)
    weights = chapter(content, dtype={"heating": "category"})["weights"]
    assert weights.loc["heating_3+", "rent"] == pytest.approx(45)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("rent", "rnet"), "no column 'rent'.*rnet"),
        (PLAIN.replace("oil", "Oil", 1), "other capitals"),
        (LINES[0], "0 values"),
        ("".join(LINES[:9]), "at least 20"),
        (csv(flats().assign(rent=[f"r{i}" for i in range(N)])), "too many"),
        (csv(flats().assign(rent=[1] + [0] * (N - 1))), "two classes"),
        (csv(flats()[["rent"]].assign(row=range(N))), "No column"),
    ],
    ids=["misspelt", "capitals", "no rows", "few rows", "ids", "one class", "no use"],
)
def test_a_table_that_cannot_be_fitted_says_why(chapter, content, message):
    with pytest.raises(ValueError, match=message):
        chapter(content)
