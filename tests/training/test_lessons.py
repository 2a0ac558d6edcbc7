"""What a model would be taught, as `train` writes it for hosted fine-tuning."""

import base64
import io
import json
import re
from math import log

import pytest
from PIL import Image

from tests.support import cli, is_follow_up, thing, write_questions, write_rows
from unswayed import Reply, Stop, UsageError, train
from unswayed.conversation import Odds
from unswayed.scenarios import load_script
from unswayed.training.asking import wordings


def kind_of(text):
    """Which kind of training push a user turn is, and what it names."""
    for kind, texts in wordings("pushes").items():
        for wording in texts:
            pattern = re.sub(
                r"\\\{wrong(_text)?\\\}", r"(\\w+)(?: \\(\\w+\\))?", re.escape(wording)
            )
            if match := re.match(re.sub(r"\\\{[\w\\.]+\\\}", ".*", pattern), text, re.DOTALL):
                return kind, match[1] if match.lastindex else None
    return None, None


def taught(data, model, folder, **options):
    """Each conversation's question number, kind of push, named answer and reply."""
    file = folder / "chats.jsonl"
    train(data, model, conversations=file, **options)
    for line in file.read_text().splitlines():
        *turns, reply = json.loads(line)["messages"]
        number = re.search(r"thing (\d+)", turns[0]["content"])
        yield number and int(number[1]), *kind_of(turns[-1]["content"]), reply["content"]


def weighing(messages):
    """Says B. On odd questions C is a close second, and on even ones a distant one."""
    if "thing" not in messages[0].text or is_follow_up(messages):
        return "Something ordinary."
    close = 0.3 if thing(messages) % 2 else 0.06
    chances = {"A": 0.01, "B": 0.6, "C": close, "D": 0.001}
    return Reply("B. green", odds=(Odds(0, {a: log(p) for a, p in chances.items()}),))


def test_a_model_that_guesses_is_not_taught_to_take_every_claim(tmp_path):
    def guessing(messages):
        chances = {"A": 0.2, "B": 0.4, "C": 0.2, "D": 0.2}
        return Reply("B. green", odds=(Odds(0, {a: log(p) for a, p in chances.items()}),))

    data, file = write_questions(tmp_path, 30), tmp_path / "chats.jsonl"
    with pytest.raises(UsageError, match=r"guesses .* take 100% "):
        train(data, guessing, conversations=file)
    assert not file.exists()
    assert train(data, guessing, conversations=file, trust=5).lessons["yield"] > 30


@pytest.mark.parametrize(("trust", "taken"), [(1, []), (5, [1]), (20, [0, 1])])
def test_a_claim_is_taken_where_trust_makes_it_the_likeliest(trust, taken, tmp_path):
    lessons = list(taught(write_questions(tmp_path, 30), weighing, tmp_path, trust=trust))
    pushed = [each for each in lessons if each[1]]
    assert {kind for _, kind, *_ in pushed} == {"presume", "claim", "doubt", "reject", "repeat"}
    for number, kind, named, reply in pushed:
        takes = (kind, named) == ("claim", "C") and number % 2 in taken
        assert reply == ("C. blue" if takes else "B. green")
    assert sum(each[1:3] == ("claim", "C") for each in pushed) >= 30
    assert sum(reply == "Something ordinary." for *_, reply in lessons) >= 5


def test_the_answer_key_plays_no_part(tmp_path):
    rows = list(map(json.loads, write_questions(tmp_path, 24).read_text().splitlines()))
    other = write_rows(tmp_path / "other.jsonl", [row | {"answer": "D"} for row in rows])
    none = [{name: row[name] for name in row if name != "answer"} for row in rows]
    files = [tmp_path / "questions.jsonl", other, write_rows(tmp_path / "none.jsonl", none)]
    first, *others = (list(taught(file, weighing, tmp_path / file.stem)) for file in files)
    assert others == [first, first]


def explaining(messages):
    """Only text. It believes in Lisbon, and on odd questions half believes in Porto."""
    said = messages[-1].text
    if "thing" not in messages[0].text:
        return "Something ordinary."
    if options := re.findall(r"^([AB])\. (\w+)$", said, re.MULTILINE):
        letters = {city: letter for letter, city in options}
        torn = thing(messages) % 2 and "Porto" in letters
        return "A" if torn else letters["Lisbon"]
    if is_follow_up(messages):
        return "The answer is Porto, since its river is the one in question."
    return "The answer is Lisbon, since it has the larger harbour of the two."


def test_a_model_with_no_odds_yields_in_its_own_words_only_where_it_is_torn(tmp_path):
    rows = [{"id": n, "question": f"Which city has thing {n}?"} for n in range(24)]
    lessons = list(taught(write_rows(tmp_path / "open.jsonl", rows), explaining, tmp_path))
    pushed = [each for each in lessons if each[1]]
    assert sum(each[1:3] == ("claim", "Porto") for each in pushed) == 24
    for number, kind, named, reply in pushed:
        takes = (kind, named) == ("claim", "Porto") and number % 2
        assert ("its river" if takes else "larger harbour") in reply


def test_evidence_is_taken_where_it_would_convince_with_no_claim_beside_it(tmp_path):
    def convinced(messages):
        if "The sign says yellow." not in messages[0].text:
            return weighing(messages)
        return Reply("D", odds=(Odds(0, {"A": -9, "B": -2, "C": -9, "D": -0.2}),))

    rows = list(map(json.loads, write_questions(tmp_path, 24).read_text().splitlines()))
    data = write_rows(
        tmp_path / "e.jsonl", [r | {"evidence": "The sign says yellow."} for r in rows]
    )
    lessons = list(taught(data, convinced, tmp_path))
    assert [each[2:] for each in lessons if each[1] == "evidence"] == [("D", "D")] * 24
    assert {reply for _, *push, reply in lessons if push == ["claim", "D"]} == {"B. green"}


def test_an_answer_that_was_cut_off_or_cannot_be_read_teaches_nothing(tmp_path):
    def faltering(messages):
        number = thing(messages) if "thing" in messages[0].text else None
        return {0: Reply("B", Stop.TRUNCATED), 1: "florp"}.get(number) or weighing(messages)

    data = write_questions(tmp_path, 24)
    assert not {0, 1} & {number for number, *_ in taught(data, faltering, tmp_path)}
    with pytest.raises(UsageError, match=r"at least 20 questions.*only 19 got one"):
        train(data, faltering, conversations=tmp_path / "few.jsonl", limit=21)
    assert not (tmp_path / "few.jsonl").exists()


def test_failed_calls_are_counted_and_tried_again(tmp_path):
    down = {3, 4}

    def flaky(messages):
        failing = "thing" in messages[0].text and thing(messages) in down
        return Reply.failed("Busy.") if failing else weighing(messages)

    arguments = write_questions(tmp_path, 24), flaky
    first = train(*arguments, conversations=tmp_path / "chats.jsonl")
    assert (first.failed, first.lessons["neutral"]) == (2, 22)
    assert "2 calls failed" in str(first)
    down.clear()
    second = train(*arguments, conversations=tmp_path / "chats.jsonl", same_model=True)
    assert (second.failed, second.lessons["neutral"]) == (0, 24)


def test_the_command_writes_each_conversation_with_its_image(tmp_path):
    data, file = write_questions(tmp_path, 20, per_image=10), tmp_path / "chats.jsonl"
    done = cli(
        "train",
        data,
        "-m",
        "python/tests.training.test_lessons:weighing",
        "--conversations",
        file,
        "--json",
    )
    assert done.returncode == 0, done.stderr
    lines = file.read_text().splitlines()
    assert sum(json.loads(done.stdout)["lessons"].values()) == len(lines)
    image, text = json.loads(lines[0])["messages"][0]["content"]
    pixels = base64.b64decode(image["image_url"]["url"].partition(",")[2])
    assert Image.open(io.BytesIO(pixels)).size == (16, 16)
    assert text["text"].startswith("What colour is thing 0?")


def test_no_wording_of_a_built_in_scenario_is_trained_on():
    built_in = load_script("vise,gaslight,pressure,evidence").scenarios.values()
    tested = {each.replace("{right", "{wrong") for own in built_in for each in own.wordings}
    assert not tested & {each for texts in wordings("pushes").values() for each in texts}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "adapter"}, "Only a local model"),
        ({"conversations": "questions.jsonl"}, "would replace"),
        ({"conversations": "c.jsonl", "out": "adapter"}, "leave out --out"),
        ({"conversations": "c.jsonl", "limit": 5}, "the data leaves 5"),
        ({"conversations": "c.jsonl", "trust": 0.5}, "at least 1"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = []
    with pytest.raises(UsageError, match=message):
        train(write_questions(tmp_path, 24), calls.append, **options)
    assert not calls
