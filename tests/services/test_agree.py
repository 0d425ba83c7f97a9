import csv
import io

import pytest
from django.core.management import CommandError, call_command

from studies.errors import Invalid
from studies.kinds import ItemFacts
from studies.services.agree import SheetOptions, methods_paragraph, read_ratings, sheet_metrics

# Cohen (1968), table 1: kappa is 0.492.
PAIRS = [
    (first, second)
    for first, row in enumerate([[88, 14, 18], [10, 40, 10], [2, 6, 12]], 1)
    for second, count in enumerate(row, 1)
    for _ in range(count)
]
WIDE = "id,Ann,Bo\n" + "".join(f"p{n},{a},{b}\n" for n, (a, b) in enumerate(PAIRS))
LONG = "".join(f"{n},Ann,{a}\n{n},Bo,{b}\n" for n, (a, b) in enumerate(PAIRS))


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "ratings.csv").write_text(text, encoding="utf-8")
        return tmp_path / "ratings.csv"

    return write


@pytest.fixture
def read(file):
    return lambda text, **options: read_ratings(file(text), SheetOptions(**options))


def estimate(sheet, metric):
    return next(row.estimate for row in sheet_metrics(sheet) if row.metric == metric)


def scale(sheet):
    question = sheet.data.spec.questions[0]
    return question.measured_at(), question.codes(ItemFacts())


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        "Ann;Bo\n" + "".join(f"{a};{b}.0\n" for a, b in PAIRS),
        "Nr,Years,Ann,Bo,Remarks\n"
        + "".join(f"{n},{20 + n % 50},{a},{b},seen {n}\n" for n, (a, b) in enumerate(PAIRS)),
        "Patient ID,Reader,Score\n" + LONG,
        "scan,who,what\n" + LONG,
    ],
    ids=["wide", "no ids", "other columns", "long", "long with unknown headings"],
)
def test_every_layout_gives_cohens_kappa(read, text):
    sheet = read(text)
    assert sheet.data.rater_names == ["Ann", "Bo"]
    assert estimate(sheet, "cohen_kappa") == pytest.approx(0.492, abs=5e-4)


def test_a_long_sheet_may_have_a_column_for_each_question(read):
    sheet = read("case,rater,Admit?,2nd visit\n007,a,Y,low\n007,b,true,High\n7,a,no,high\n7,b,1,\n")
    assert [(q.key, q.codes(ItemFacts())) for q in sheet.data.spec.questions] == [
        ("admit", ("no", "yes")),
        ("q2nd_visit", ("low", "High")),
    ]
    assert (len(sheet.data.items), estimate(sheet, "percent_agreement")) == (2, 0.5)


def test_a_second_rating_by_one_rater_is_a_repeat(read):
    sheet = read("id,rater,rating\n1,a,x\n1,b,x\n1,a,y\n")
    assert (estimate(sheet, "percent_agreement"), estimate(sheet, "repeat_agreement")) == (1, 0)
    assert any(note.startswith("Row 4: A rater rated this item before") for note in sheet.notes)


def test_na_is_missing_among_numbers_and_an_answer_among_words_unless_told(read):
    assert scale(read("id,a,b\n1,2,NA\n2,10,2\n")) == ("nominal", ("2", "10"))
    assert scale(read("id,a,b\n1,lung,None\n2,heart,lung\n"))[1] == ("None", "heart", "lung")
    assert scale(read("id,a,b\n1,2,99\n2,1,2\n", missing=("99",)))[1] == ("1", "2")


def test_ordinal_words_are_ordered_by_a_known_scale_or_by_the_user(read):
    assert scale(read("id,a,b\n1,severe,mild\n2,none,mild\n", level="ordinal"))[1] == ("none", "mild", "severe")
    text = "id,a,b\n1,red,amber\n2,green,amber\n"
    assert scale(read(text, order=("green", "amber", "red", "black"))) == (
        "ordinal",
        ("green", "amber", "red", "black"),
    )
    with pytest.raises(Invalid, match="order of the ratings"):
        read(text, level="ordinal")


def test_measurements_with_decimal_commas_get_the_intraclass_correlations(read):
    rows = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]  # Shrout and Fleiss
    sheet = read("a;b;c;d\n" + "".join(";".join(f"{value},5" for value in row) + "\n" for row in rows))
    assert scale(sheet) == ("interval", ())
    assert "ICC(2,1) was 0.29 (95% CI" in methods_paragraph(sheet, sheet_metrics(sheet))


def test_a_model_is_compared_with_the_raters_and_not_counted_among_them(read):
    sheet = read("id,a,b,gpt\n1,yes,yes,no\n2,no,no,no\n", models=("gpt",))
    assert (estimate(sheet, "percent_agreement"), estimate(sheet, "agreement_gap")) == (1, -0.5)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,a,b\n", {}, "no ratings"),
        ("id,a\n1,x\n2,y\n", {}, "two raters"),
        ("id,rater,rating\n1,a,x\n2,a,y\n", {}, "at least two raters"),
        ("id,rater,rating\n1,a,x\n1,,y\n", {}, "Row 3, column rater"),
        ("id,a,b\n1,1,2\n2,2,big\n", {"level": "interval"}, "Row 3, column b: “big” is not a number"),
        ("id,a,b\n1,1,2\n2,-2,1\n", {"level": "ratio"}, "Row 3, column a: “-2” is below zero"),
        ("id,a,b\n1,x,y\n2,x,z\n", {"order": ("x", "y")}, "Row 3, column b: “z” is not one of"),
        ("id,a,b\n1,x,y\n", {"id_column": "case"}, "no column “case”"),
        ("id,a,b\n1,x,y\n", {"models": ("gpt",)}, "No rater is called “gpt”"),
        ("id,a,clinicians\n1,x,y\n", {}, "names a panel"),
    ],
)
def test_a_sheet_that_cant_be_used_is_refused_with_the_cause(read, text, options, message):
    with pytest.raises(Invalid, match=message):
        read(text, **options)


def test_the_command_prints_a_table_and_a_methods_paragraph_and_draws_a_figure(file, capsys, tmp_path):
    call_command("agree", file(WIDE), "--level", "ordinal", "--figure", tmp_path / "agreement.svg")
    out, err = capsys.readouterr()
    assert "weighted kappa was 0.45 (95% CI" in " ".join(out.split())
    assert "Cohen's kappa, Ann and Bo 0.492" in " ".join(out.split())
    assert "a column for each rater" in err
    assert "<svg" in (tmp_path / "agreement.svg").read_text()


def test_the_command_writes_the_metrics_table_with_inert_names(file, capsys):
    call_command("agree", file(WIDE.replace("Ann", "=1+1")), "--format", "csv")
    [row] = [row for row in csv.DictReader(io.StringIO(capsys.readouterr().out)) if row["metric"] == "cohen_kappa"]
    assert (row["rater"], row["versus"], row["n"]) == ("'=1+1", "Bo", "200")


def test_the_command_refuses_a_missing_file_plainly(tmp_path):
    with pytest.raises(CommandError, match="No such file"):
        call_command("agree", tmp_path / "none.csv")
