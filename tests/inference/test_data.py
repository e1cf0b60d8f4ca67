import numpy as np
import pandas as pd
import pytest

from algstat import AlgstatError, DataError, Graph, LimitError, ParseError, discrete, gaussian, read_data
from algstat.inference import data_files

ROWS = "x,y,z\n1.5,2,0.25\n-0.5,1,1.75\n2.25,0,0.5\n0.75,4,-1.5\n3.5,2,2.5\n1.25,-1,0.75\n"
COUNTS = "x,y,z,Freq\nno,a,0,12\nyes,a,0,7\nno,b,0,3\nyes,b,0,9\nno,a,1,5\nyes,a,1,0\nno,b,1,8\nyes,b,1,21\n"
SQUARE = ",x,y,z\nx,2.5,0.5,0.25\ny,0.5,1.5,-0.4\nz,0.25,-0.4,1.0\n"
TRIANGLE = "40\nx,y,z\n2.5\n0.5,1.5\n0.25,-0.4,1.0\n"
CHAIN, TABLES = gaussian("x -> y -> z"), discrete("x -> y -> z")
FITS = {
    ROWS: CHAIN.fit,
    COUNTS: TABLES.fit,
    SQUARE: lambda path: CHAIN.fit(path, n=40),
    TRIANGLE: lambda path: CHAIN.fit(covariance=path),
}
SAVED_AS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "spaces": lambda text: text.replace(",", "   "),
    "spaces and decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "title": lambda text: "Results of the survey\n\n" + text,
    "padded title": lambda text: "Survey of 1968,,,\n,,,\n" + text,
    "title with a comma": lambda text: "Survey, second wave\n" + text,
    "blank rows": lambda text: text.replace("\n", "\n\n") + ",,\n",
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="data.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("text", FITS, ids=["rows", "counts", "square", "triangle"])
def test_a_file_as_people_save_it_gives_the_clean_files_fit(saved, text, way):
    clean, other = FITS[text](saved(text)), FITS[text](saved(SAVED_AS[way](text), "other.txt"))
    assert (other.n, other.loglik) == (clean.n, clean.loglik)


def test_every_form_of_gaussian_data_gives_one_fit(saved):
    frame = pd.read_csv(saved(ROWS))
    expected, matrix = CHAIN.fit(frame).loglik, frame.cov(ddof=0)
    ordered = gaussian("x -> y -> z", variables=["x", "y", "z"])
    upper = matrix.where(np.triu(np.ones((3, 3), bool)))
    fits = [
        CHAIN.fit(read_data(saved(ROWS))),
        CHAIN.fit(frame.to_dict("list")),
        CHAIN.fit(saved(frame.to_csv(index_label=False))),
        CHAIN.fit(covariance=matrix.iloc[::-1, [1, 2, 0]], n=6),
        CHAIN.fit(matrix.reset_index(), n=6),
        CHAIN.fit(saved(upper.to_csv()), n=6),
        CHAIN.fit(saved(matrix.to_csv(index=False)), n=6),
        ordered.fit(frame.to_numpy()),
    ]
    assert [fit.loglik for fit in fits] == pytest.approx([expected] * len(fits))
    assert CHAIN.fit(frame.assign(count=2), counts="count").loglik == pytest.approx(2 * expected)
    assert CHAIN.fit(frame.assign(count=2), counts=False).loglik == pytest.approx(expected)


def test_a_grid_of_measurements_with_frequencies_is_a_frequency_table():
    table = CELLS.assign(Freq=[9, 3, 4, 1, 2, 5, 3, 8])
    assert CHAIN.fit(table).loglik == pytest.approx(CHAIN.fit(CELLS.loc[CELLS.index.repeat(table["Freq"])]).loglik)


def test_a_long_file_is_read_as_pandas_reads_it(saved):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=30_000), "k": rng.integers(-5, 5, 30_000), "s": "1_0"})
    frame.loc[29_000, ["x", "s"]] = None
    pd.testing.assert_frame_equal(read_data(saved(frame.to_csv(index=False))), frame, check_dtype=False)


def test_a_file_with_too_many_values_is_refused(saved, monkeypatch):
    monkeypatch.setattr(data_files, "MAX_VALUES", 10)
    with pytest.raises(LimitError, match="pandas"):
        read_data(saved(ROWS))


def test_every_form_of_discrete_data_gives_one_fit(saved):
    table = read_data(saved(COUNTS))
    rows = table.loc[table.index.repeat(table["Freq"])].drop(columns="Freq")
    ordered = discrete("x -> y -> z", variables=["z", "y", "x"])
    fits = [
        TABLES.fit(rows),
        TABLES.fit(rows.astype("category")),
        TABLES.fit(counts=rows.value_counts()),
        TABLES.fit(table.rename(columns={"Freq": "people"}), counts="people"),
        ordered.fit(counts=table["Freq"].to_numpy().reshape(2, 2, 2)),
    ]
    assert [fit.loglik for fit in fits] == pytest.approx([TABLES.fit(table).loglik] * len(fits))


def test_a_cross_tabulation_is_a_table_of_counts():
    rows, model = pd.DataFrame({"x": list("aabbb"), "y": list("uvuuv")}), discrete("x; y")
    assert model.fit(counts=pd.crosstab(rows["y"], rows["x"])).loglik == pytest.approx(model.fit(rows).loglik)


def test_a_models_named_levels_fix_their_order():
    model = discrete(Graph("x; y", levels={"x": ["yes", "no"]}))
    assert model.fit({"x": ["yes", "no", "no", "no"], "y": [0, 1, 0, 1]}).estimates["p(x=1)"] == 0.75
    with pytest.raises(DataError, match="unknown level maybe"):
        model.fit({"x": ["yes", "no", "maybe"], "y": [0, 1, 0]})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("1.5,2.5\n3.5,4.5\n2,7\n", "header"),
        ("x,y,x\n1,2,3\n", "repeats the name 'x'"),
        ("x,y\n1,2\n3\n4,5\n6,7\n", "line 3 has 1 fields"),
        ("x,y\n1,5,2\n0,5,3\n7,5,1\n", "line 2 has 3 fields"),
        ("x;y\n1,5;2\n2.5;3\n4,5;1,5\n7,5;1\n", "line 3 has 2.5.*both"),
        ('x,freq\na,"1,200"\nb,300\nc,5\n', "line 2 has 1,200.*thousands"),
        ("x;freq\na;1.000\nb;300\nc;5\n", "line 2 has 1.000.*thousands"),
        (COUNTS + "Total,,,65\n", "summary"),
        ("flow\n3.5\n\n2.5\n7\n", "line 3 is blank"),
        ("flow\n1,5\n2,25\n3,75\n", "line 2"),
        ("x,y\n10,5,2\n12,5,3\n17,5,1\n", "line 2 has 3 fields"),
        (ROWS + ROWS, "repeats the header"),
        (SQUARE.replace("z,0.25", "Z,0.25"), "matrix"),
        (TRIANGLE.replace("x,y,z", "x,y,z,w"), "4 names"),
    ],
)
def test_a_doubtful_file_gets_a_message_that_names_the_cause(saved, text, cause):
    with pytest.raises(ParseError, match=cause):
        read_data(saved(text))


FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=["x", "y", "z"])
CELLS = pd.DataFrame(np.indices((2, 2, 2)).reshape(3, -1).T, columns=["x", "y", "z"])


def test_an_exactly_collinear_sample_is_an_error_that_names_the_variables():
    with pytest.raises(DataError, match="variables x, z are collinear"):
        CHAIN.fit(FRAME.assign(z=3 * FRAME["x"] + 1))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: CHAIN.fit(FRAME.assign(y=0.1)), "y is constant"),
        (lambda: CHAIN.fit(FRAME.assign(y=FRAME["y"].where(FRAME.index != 4))), "y has missing values.*row 5"),
        (lambda: CHAIN.fit(FRAME.assign(y="high")), "y must hold finite numbers"),
        (lambda: CHAIN.fit(FRAME.assign(count=range(20))), "frequencies, or a measurement"),
        (lambda: CHAIN.fit(FRAME.head(3)), "Too few"),
        (lambda: CHAIN.fit(FRAME[["x", "y"]]), "lacks the variables z"),
        (lambda: CHAIN.fit(FRAME.to_numpy()), "order"),
        (lambda: CHAIN.fit(FRAME, n=20), "their own n"),
        (lambda: CHAIN.fit(FRAME.cov()), "sample size"),
        (lambda: CHAIN.fit(covariance=FRAME.cov() - 2 * (1 - np.eye(3)), n=9), "not positive definite"),
        (lambda: CHAIN.fit(covariance=FRAME.cov() + np.eye(3, k=1), n=9), "not symmetric"),
        (lambda: CHAIN.fit("no such file.csv"), "cannot read"),
        (lambda: CHAIN.fit(), "needs"),
        (lambda: TABLES.fit(CELLS.assign(y=range(8))), "y has 8 levels"),
        (lambda: TABLES.fit(CELLS.assign(y=1)), "y is constant"),
        (lambda: TABLES.fit(CELLS.assign(people=range(8))), "people may hold counts"),
        (lambda: TABLES.fit(CELLS.assign(freq=0.125)), "whole numbers"),
        (lambda: discrete("1 -> 2").fit(counts=[[0.25, 0.25], [0.25, 0.25]]), "not proportions"),
        (lambda: discrete("1 -> 2").fit(counts=[[1, -2], [3, 4]]), "negative"),
        (lambda: discrete("1 -> 2").fit(counts=[1, 2, 3]), "shape"),
    ],
)
def test_bad_data_get_an_error_that_names_the_cause(call, cause):
    with pytest.raises(AlgstatError, match=cause):
        call()
