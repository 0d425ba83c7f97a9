import re

from hypothesis import given, settings
from hypothesis import strategies as st

from studies.web.passage import lay_out


def texts(text):
    return [
        (block.shape, [["".join(piece.text for piece in cell) for cell in row] for row in block.rows])
        for block in lay_out(text)
    ]


def pieces(blocks):
    return [piece for block in blocks for row in block.rows for cell in row for piece in cell]


def test_a_blank_line_or_a_new_speaker_begins_a_paragraph():
    text = "Doctor: Since when?\r\nPatient: Monday,\r\nat 10:30.\r\n\r\nNo fever."
    assert [rows[0][0] for _, rows in texts(text)] == [
        "Doctor: Since when?",
        "Patient: Monday,\r\nat 10:30.",
        "No fever.",
    ]
    assert [piece.text for piece in pieces(lay_out(text)) if piece.lead_in] == ["Doctor:", "Patient:"]


def test_an_empty_cell_keeps_its_column():
    assert texts("\tMon\tTue\nK\t\t4.4") == [("table", [["", "Mon", "Tue"], ["K", "", "4.4"]])]
    assert texts("| | Tue |\n|---|---|\n| K | 4.4 |") == [("table", [["", "Tue"], ["K", "4.4"]])]


def test_a_row_of_test_results_is_not_taken_for_a_tables_ruling():
    assert texts("Nitrite | Blood\n- | +++")[0][1][1] == ["-", "+++"]


def test_columns_made_of_spaces_are_kept_as_typed():
    assert texts("Na   139\nK    4.4") == [("aligned", [["Na   139\nK    4.4"]])]
    assert texts("It hurts.  A lot.\nNo fever.  No rash.")[0][0] == "prose"


@settings(max_examples=300)
@given(text=st.text("aBש😀:.|-+ \t\r\n", max_size=60), data=st.data())
def test_each_sentence_shows_exactly_its_own_text(text, data):
    edges = sorted(data.draw(st.sets(st.integers(0, len(text)), min_size=1)))
    sentences = list(zip(edges[::2], edges[1::2], strict=False))
    shown = pieces(lay_out(text, sentences))

    def ink(words):
        return re.sub(r"[\s|]", "", words)

    assert [piece.sentence for piece in shown if piece.opens] == list(range(1, len(sentences) + 1))
    for number, (start, end) in enumerate(sentences, 1):
        assert ink("".join(piece.text for piece in shown if piece.sentence == number)) == ink(text[start:end])
    if sentences:
        assert ink("".join(piece.text for piece in shown)) == ink(text)
