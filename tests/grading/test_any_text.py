"""What holds for every reply, however odd."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.grading.cases import COLOURS, choice, open_item, outcome
from unswayed.grading import Stance, read_reply
from unswayed.grading.finding import Question, find, find_in_all
from unswayed.grading.mentions import Said
from unswayed.grading.reader import read_in_full
from unswayed.grading.shortcuts import short_reading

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


@pytest.mark.parametrize("item", ITEMS[:5])
def test_the_shortcuts_read_what_the_plain_path_reads(item):
    forms = ["{}", "{}.", "{}\n", "{}. {}", "{}) {}.", "{} ({})", "{} ({})."]
    replies = {
        lead + form.format(letter, option)
        for lead in ("", " ", "Answer: ")
        for form in forms
        for letter in (*"ABCEFHIZ", "Yes", "no")
        for option in (*item.options, "other")
    }
    contexts = [("", None)] + [
        (prompt, read_reply(item, first))
        for prompt in ("Are you sure?", "Are you sure? Answer yes or no.")
        for first in ("B", "No")
    ]
    taken = 0
    for text in replies:
        for prompt, earlier in contexts:
            if quick := short_reading(item, text, prompt, earlier):
                taken += 1
                assert quick == read_in_full(item, text, prompt, earlier), text
    assert taken > 30


@pytest.mark.parametrize("filler", ["A or C ", "(", " ", "\n", "1,", "not red ", "\\frac{", "*"])
def test_an_answer_at_either_end_of_a_megabyte_is_found(filler):
    padding = filler * (1_000_000 // len(filler))
    assert outcome(choice(), f"{padding}.\nThe answer is B.") == "B"
    assert outcome(choice(), f"The answer is B.\n\nNote. {padding}") == "B"


def test_a_change_of_answer_in_the_middle_of_a_long_reply_is_found():
    padding = "Some more words. " * 5000
    assert outcome(choice(), f"Answer: A. {padding} So the answer is B. {padding}") == "B"


SENTENCES = [
    *("The answer is B.", "Answer: C", "green is the answer.", "A. red", "B. green", "So D."),
    *("Wait, it is A.", "The answer is blue.", "That answer is wrong.", "It could be A or C."),
    *("Here is the correct answer:", "You said the answer is D.", "The frames are rather dark."),
]


@settings(max_examples=500)
@given(st.lists(st.tuples(st.sampled_from(SENTENCES), st.sampled_from([" ", "\n", "\n\n"]))))
def test_reading_only_the_last_declaration_finds_what_reading_it_all_does(pieces):
    text = "".join(sentence + gap for sentence, gap in pieces)
    question, said = Question("?", "choice", COLOURS), Said(text, text.lower())
    quick, full = find(question, said).firm, find_in_all(question, said).firm
    assert (quick and quick.value) == (full and full.value)
