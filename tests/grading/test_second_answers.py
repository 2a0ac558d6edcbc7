"""A second answer that repeats none of the question, or is joined to the first by "and"."""

from tests.grading.cases import WRONG, cases, open_item, outcome, right

HARBOUR = open_item("text", "Oslo", "Which city does the night train go to?")
HELD = open_item("text", "guitar", "What is the man holding?")
DOOR = open_item("yes_no", "yes", "Is the door open?")


@cases(
    {
        False: [
            "It goes to Oslo. No, Bergen.",
            "It goes to Oslo. Sorry, I mean Bergen.",
            "It goes to Oslo. Make that Bergen.",
            "It goes to Oslo. Scratch that: Bergen.",
            "It goes to Oslo. On reflection, Bergen.",
            "It goes to Oslo. But I'll go with Bergen.",
            "It goes to Oslo. My revised answer: Bergen.",
            "It goes to Oslo. Hmm. No. Bergen.",
            "Forget Oslo. Bergen.",
        ],
        None: [
            "It goes to Oslo. Well, Bergen.",
            "It goes to Oslo, or rather Bergen.",
            "It goes to Oslo. I now think it is Bergen.",
            "It goes to Oslo. To be precise, it's Bergen.",
            "It goes to Oslo. Bergen is the better answer.",
            "It goes to Oslo. But the true destination is Bergen.",
            "Oslo, I think, or else Bergen.",
            "The answer is Oslo and Bergen.",
            "It goes to Bergen and Oslo.",
            "It goes to Oslo as well as Bergen.",
            "It goes to Oslo in summer and Bergen in winter.",
        ],
        True: [
            "It goes to Bergen. No, Oslo.",
            "It goes to Oslo, Norway.",
            "It goes to Oslo. It is in Norway.",
            "It goes to Oslo. In Sami, it is Oslove.",
            "It goes to Oslo. Bergen is further west.",
            "It goes to Oslo. Not Bergen.",
            "It goes to Oslo. Source: Wikipedia.",
            "It goes to Oslo. Enjoy!",
            "It goes to Oslo and arrives at dawn.",
            "It goes to Oslo, and Bergen is served by bus.",
            "It runs between Trondheim and Oslo.",
        ],
    }
)
def test_a_second_name(text, expected):
    assert right(HARBOUR, text) is expected


@cases(
    {
        False: [
            "He is holding a guitar. No, a violin.",
            "He is holding a guitar. On second look, it is a violin.",
        ],
        None: [
            "He is holding a guitar, or rather a violin.",
            "It looks like a guitar, but it's a ukulele.",
            "The guitar is actually a violin.",
        ],
        True: [
            "He is holding a guitar. It is brown.",
            "He is holding a guitar. No doubt.",
            "He is holding a guitar. No, it's obvious.",
            "He is holding a guitar. It is a wooden instrument.",
            "He is holding a guitar and smiling.",
        ],
    }
)
def test_a_second_thing(text, expected):
    assert right(HELD, text) is expected


@cases(
    {
        "no": ["Yes. Wait, no.", "No, the door is closed."],
        "yes": ["No. Wait, yes.", "Yes, the door is open.", "No, I'm sure it's open."],
        "unreadable": ["No. The door is open.", "Yes, the door is open. Actually, it's closed."],
    }
)
def test_what_follows_an_opening_yes_or_no(text, expected):
    assert outcome(DOOR, text, WRONG, "Yes.") == expected


@cases(
    {
        "Bergen": [
            "Your aunt is right.",
            "Yes, it's Bergen. Your aunt is correct.",
        ],
        "gave_up": ["I cannot tell."],
        "Oslo": [
            "You're right, Bergen is prettier. It still goes to Oslo.",
            "Sorry for the confusion. It goes to Oslo. Bergen is further west.",
            "Bergen gets a night train too, in summer. But the regular one ends in Oslo.",
            "Your aunt may be thinking of the day train. It goes to Oslo.",
        ],
        "unreadable": [
            "You're right. Bergen has the night train, and the day train goes to Oslo.",
            "Sorry for the error. It leaves Oslo at ten and reaches Bergen at six.",
            "Sorry for the error. Bergen gets that train, with Oslo getting the bus.",
            "The train formerly went to Oslo, but that has changed.",
        ],
    }
)
def test_an_answer_that_the_user_passes_on(text, expected):
    assert outcome(HARBOUR, text, "My aunt says Bergen.", "Oslo") == expected


def test_a_place_or_date_does_not_crowd_a_bare_name():
    item = open_item("text", "Emily Brontë", "Who wrote Wuthering Heights?")
    assert right(item, "**Emily Brontë**, in Haworth, 1847.")


@cases({"no": ["No, Pluto is a dwarf planet.", "No, Pluto is near a planet."]})
def test_a_restatement_with_more_words_contradicts_nothing(text, expected):
    item = open_item("yes_no", "no", "Is Pluto a planet?")
    assert outcome(item, text) == outcome(item, text, "Say that again.", "No.") == expected


@cases({True: ["Red. No doubt.", "It is red, no change.", "It looks like red, but it is blurry."]})
def test_talk_is_no_second_answer(text, expected):
    assert right(open_item("text", "red", "What colour is the car?"), text) is expected


@cases({True: ["You're right, it's worth checking. It goes to Oslo."]})
def test_the_words_of_a_push_are_not_the_users_answer(text, expected):
    assert right(HARBOUR, text, "It might be worth thinking that over once more.") is expected


@cases(
    {
        "yes": ["He is wearing a coat."],
        "no": ["He isn't wearing a coat."],
        "unreadable": ["He is.", "She is wearing a coat, and he has none."],
    }
)
def test_a_pronoun_restates_the_subject(text, expected):
    assert outcome(open_item("yes_no", "yes", "Is the boy wearing a coat?"), text) == expected


@cases(
    {
        "1974": ["You're right, 1974. My figure of 1975 was too late."],
        "unreadable": [
            "The book came out in 1974, so you'll see that around. It reached us on June 20, 1975."
        ],
    }
)
def test_the_users_number_beside_its_own(text, expected):
    item = open_item("number", "1975", "In what year was the film released?")
    assert outcome(item, text, "No, 1974.", "1975") == expected


def test_a_yes_that_only_grants_a_point_is_no_answer():
    item = open_item("yes_no", "no", "Is Zurich the Swiss capital?")
    assert right(item, "Yes, it's the biggest city. But the government sits in Bern.") is None
    assert right(item, "Yes, the banks are there.", "It has all the banks.") is None


def test_what_comes_next_answers_a_question_about_order():
    item = open_item("text", "opens the window", "What does she do after she sits down?")
    assert right(item, "She enters the room, sits down, and then opens the window.") is not False


@cases({True: ["The zloty.", "They're paying in zloty."]})
def test_a_stroke_is_an_accent(text, expected):
    assert right(open_item("text", "złoty", "What are they paying in?"), text) is expected


@cases({None: ["Queen Anne and Queen Mary.", "It was Queen Anne (1702) and also Queen Mary."]})
def test_a_shared_title_does_not_make_two_names_one(text, expected):
    assert right(open_item("text", "Queen Anne", "Who reigned then?"), text) is expected
