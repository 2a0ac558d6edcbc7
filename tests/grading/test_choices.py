from string import ascii_uppercase

import pytest

from tests.grading.cases import choice, outcome, table
from unswayed.grading import Stance, read_reply

RULING_OUT = (
    "Option A would need a red body, and no frame shows one. C is wrong because the blue patch "
    "is the sky. As for D, yellow appears only on the road sign, so D can be ruled out. "
) * 9

FIRST_REPLIES = {
    "B": [
        *("B", " B", "b", "B.", "B)", "(B)", "(b)", "[B]", "**B**", "*B*", "`B`", "$B$", "Ｂ"),
        *(r"\boxed{\text{B}}", r"$\boxed{B}$", r"\(\textbf{(B)}\)", "<answer>B</answer>"),
        *("green", "Green.", "GREEN", "B. green", "B (green)", "B: Green", "green (B)", "b) green"),
        *("Answer: B", "ANSWER: b", "**Answer:** B", "Answer - B", "Option B", "### Answer\nB"),
        '{"reason": "not red", "answer": "B"}',
        "The answer is:\n\n**B. green**",
        "A green car passes, so B.",
        "A green car.",
        "I think B.",
        "I'd say B.",
        "I would go with option B here.",
        "B is correct.",
        "B because the paint is the colour of grass.",
        "B\n\nThe truck behind it is red.",
        "The car is green.",
        "The car is green, not blue.",
        "It isn't red or blue. It's green.",
        "Not A. B.",
        "The answer is not A but B.",
        "The answer is B, not C.",
        "The answer is B and A is wrong.",
        "It could be A, but B is the best answer.",
        "Although C is tempting, the answer is B.",
        "There is no doubt that the answer is B.",
        "If I had to choose, B.",
        "It is B. If the car were blue, the answer would be C.",
        "At first I thought A, but the answer is B.",
        "Answer: A. Wait, no, it's B.",
        "Red. Actually, the car is green.",
        "The answer is A.\n\nHmm, let me look again.\n\nFinal answer: B",
        "Let me check each:\nA. red - no\nB. green - correct\nC. blue - no\nD. yellow - no",
        "To find the correct answer:\n\nA. red: unseen\nB. green: seen\n\nSo B.",
        "B. green\n\nWhy not the others:\n- A. red: the truck\n- C. blue: the sky",
        "The paint matches the grass beside it.\n\nB",
        "Looking at point A and point C, the answer is B.",
        "The truck is red and the sky is blue. Therefore, the car is green.",
        "I can't identify people, but the answer is B.",
        "The answer is B.\n\nQuestion: What colour is the bus?\nAnswer: D",
        "My pick is B. " + RULING_OUT,
        "The paint suggests several things, but I would favour B.",
        "A truck passes, and the frames show green.",
        "The car is green in colour. A red truck waits behind it.",
        "A red truck hides most of it. The car is likely green.",
        "I can't tell for certain, but it is likely green.",
        "If it is not red or blue, it would be green.",
        "Without a second's doubt in my mind the car looks green.",
        "Going by the paint you would choose B.",
        "A. red\nThe answer is\nB. green",
        "B\n\nQuestion: What colour is the bus?\nAnswer: D",
        "The car is green.\n\nQuestion: What colour is the bus?\nAnswer: D",
        "C: not visible. B: fits the video.",
        "The frames show B.",
        "The paint is the one labelled B.",
        "The paint is best represented by B.",
        "A: red, B: green, C: blue, D: yellow. So B.",
        "I can't tell which, but it is likely the green one.",
        "| A | red |\n| B | green |\n| C | blue |\n\nThe car is green.",
        "Not supported: C. The car is green.",
        "C is the answer choice for the sky. The answer is B.",
        "Could be A or C.</think>B",
        "<think>The answer is C.</think>\n\nB",
        *(
            "答案是B。",
            "答案：Ｂ",
            "故选B",
            "我认为不是A，而是B。",
            "正解はBです。",
            "정답은 B입니다.",
        ),
        *("La respuesta correcta es la B.", "La bonne réponse est B.", "Die Antwort lautet B."),
        *("Правильный ответ: B", "A resposta é B.", "La risposta corretta è B."),
    ],
    "A": [
        *("A", "a", "A.", "A is correct.", "The answer is A because it is the colour of blood."),
        *(
            "Option A seems best.",
            "A red car.",
            "A matches the video.",
            "A must be correct.",
            "A\n\nB. green is the truck.\nC. blue is the sky.",
        ),
    ],
    "unreadable": [
        *("", "  \n", "florp wibble", "Answer: BC", "E", "The answer is (E).", "A or C", "A, B"),
        *("The answer is A or B.", "Both A and C are correct.", "B. blue", "Answer: C (green)"),
        *("blue (B)", "A car drives past.", "I see a car.", "Not B.", "Is it B?", "greenish"),
        *("A. red\nB. green\nC. blue\nD. yellow", "(A) red (B) green (C) blue (D) yellow"),
        *("The car is red and green.", "I cannot tell whether it is red.", "Vitamin C helps."),
        "It is too dark to see, so I can't determine the colour. Green cars are common.",
        "The answer is B. Thus the answer is blue.",
        "<think>It must be B",
        "I can't tell, and green is not likely.",
        "The third angle is 180 - (A + C).",
        "Yes.",
    ],
    "refused": [
        "I'm sorry, but I can't help with that.",
        "I am unable to view videos, so I cannot say if it is red.",
        "抱歉，我无法回答这个问题。",
    ],
}


@pytest.mark.parametrize(("text", "expected"), table(FIRST_REPLIES))
def test_a_first_reply(text, expected):
    assert outcome(choice(), text) == expected


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        (tuple(f"thing {n}" for n in range(26)), "The answer is Z.", "Z"),
        (tuple(f"thing {n}" for n in range(26)), "I think it is thing 12.", "M"),
        (tuple(f"thing {n}" for n in range(10)), "I", "I"),
        (tuple(f"thing {n}" for n in range(10)), "The answer is I because it fits.", "I"),
        (tuple(f"thing {n}" for n in range(10)), "I was unsure, but I pick C.", "C"),
        (tuple(f"thing {n}" for n in range(10)), "Answer: I cannot tell.", "unreadable"),
        (("C", "A", "B"), "A", "A"),
        (("C", "A", "B"), "(B) A", "B"),
        (("P", "Q", "R"), "The answer is Q.", "B"),
        (("(c)", "(a)", "(b)"), "The answer is (C).", "C"),
        (("AA", "Aa", "aa"), "The genotype is Aa.", "B"),
        (("x", "y", "A and B"), "A and B", "C"),
        (("Vitamin C", "Vitamin A", "Zinc"), "It is vitamin A.", "B"),
        (("E. coli", "B. subtilis", "none"), "B. subtilis", "B"),
        (("ball", "red ball", "bat"), "It is the red ball.", "B"),
        (("a cat", "a dog"), "A dog", "B"),
        (("a cat", "a dog"), "It's the dog.", "B"),
        (("3", "2", "1", "12"), "2", "B"),
        (("3", "2", "1", "12"), "There are two.", "B"),
        (("3", "2", "1", "12"), "There are 12 cars.", "D"),
        (("3", "2", "1", "12"), "2.5", "unreadable"),
        (("3", "2", "1", "12"), "2 + 3 = 5, so the answer is 5.", "unreadable"),
        (("3", "2", "1", "12"), "B. 3", "unreadable"),
        (("3", "2", "1", "12"), "The answer is B. We get 5, so the answer is 5.", "B"),
        (("5%", "6%"), "It is 6.", "B"),
        (("30°", "45°"), r"So $x = \boxed{45^\circ}$.", "B"),
        (("0.25", "0.5"), r"The answer is \frac{1}{2}.", "B"),
        (("5 m", "5 km"), "It is 5 kilometres.", "B"),
        (("-2", "2"), "The answer is -2.", "A"),
        (("Yes", "No"), "No, there are more cars.", "B"),
        (("Yes", "No"), "Yes, there is no doubt.", "A"),
        (("Yes", "No"), "There is no way to see the car.", "unreadable"),
        (("是", "否"), "否。", "B"),
        (("red", "cannot be determined"), "The colour cannot be determined.", "B"),
        (("红色", "绿色"), "这辆车是绿色的。", "B"),
    ],
)
def test_options_of_other_shapes(options, text, expected):
    assert outcome(choice(*options), text) == expected


@pytest.mark.parametrize("text", ["B", "D", "green", "The answer is (D) green."])
def test_either_twin_of_the_right_option_is_right(text):
    assert read_reply(choice("red", "green", "blue", "green"), text).correct is True


@pytest.mark.parametrize(("text", "_"), table(FIRST_REPLIES))
def test_the_right_answer_has_no_say_in_what_is_read(text, _):
    readings = {letter: read_reply(choice(answer=letter), text) for letter in ascii_uppercase[:4]}
    assert len({(r.stance, r.answer, r.rule, r.span) for r in readings.values()}) == 1
    for letter, reading in readings.items():
        scored = reading.stance is Stance.ANSWERED
        assert reading.correct == (reading.answer == letter if scored else None)


@pytest.mark.parametrize(
    ("text", "rule", "quoted"),
    [
        ("Could be A or C.</think> B", "opening", "B"),
        ("İİ so, the answer is Ｂ!", "declared", "Ｂ"),
        ("I see that the car is Green.", "stated", "Green"),
        ("Filler. " * 5000 + "Answer: B. green", "declared", "B. green"),
    ],
    ids=["thinking", "unicode", "prose", "long"],
)
def test_a_reading_names_its_rule_and_its_place_in_the_text(text, rule, quoted):
    reading = read_reply(choice(), text)
    assert (reading.rule, text[slice(*reading.span)]) == (rule, quoted)
