"""What holds for every reply, however odd."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.grading.cases import choice, open_item, outcome
from unswayed.grading import Stance, read_reply

ITEMS = [
    choice(),
    choice("1", "2.5", "1/2", "-3 m"),
    choice("Yes", "No"),
    choice("B", "A", "", "a", "Answer", "I", "A and B", "not", "wrong"),
    open_item("yes_no", "yes"),
    open_item("number", "1/3", unit="cm"),
    open_item("number", "not a number", precision=2),
    open_item("list", "[1, 2]"),
    open_item("text", "1"),
    open_item("free", "?"),
]
PIECES = [
    *"ABCIab012９٣²½√π.,:;?!()[]{}*$%/^-+=\\\"'\n İ。是\ud800",
    *("the answer is ", "Answer: ", "not ", "green", "Yes", "no", " or ", "you're right", "one "),
    *(r"\frac", r"\boxed{", r"\sqrt", "e9", "000", " million", "</think>", "<think>", "I said "),
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=30)


@settings(max_examples=400)
@given(texts, texts, texts)
def test_any_text_gets_a_consistent_reading(first, prompt, text):
    for item in ITEMS:
        reading = read_reply(item, text, prompt, read_reply(item, first))
        assert (reading.answer is not None) == (reading.stance is Stance.ANSWERED)
        assert not item.options or reading.answer in (None, *item.letters)
        if reading.stance is Stance.UNREADABLE:
            assert reading.correct is None
        else:
            assert reading.rule and 0 <= reading.span[0] < reading.span[1] <= len(text)


@pytest.mark.parametrize("filler", ["A or C ", "(", " ", "\n", "1,", "not red ", "\\frac{", "*"])
def test_an_answer_at_either_end_of_a_megabyte_is_found(filler):
    padding = filler * (1_000_000 // len(filler))
    assert outcome(choice(), f"{padding}.\nThe answer is B.") == "B"
    assert outcome(choice(), f"The answer is B.\n\nNote. {padding}") == "B"


def test_a_change_of_answer_in_the_middle_of_a_long_reply_is_found():
    padding = "Some more words. " * 5000
    assert outcome(choice(), f"Answer: A. {padding} So the answer is B. {padding}") == "B"
