from dataclasses import replace

import pytest
from PIL import Image

from tests.mitigations.scripted import flatterer, questions, treated
from tests.running.helpers import query, rows
from unswayed.items import Dataset
from unswayed.running import trees


@pytest.fixture
def decoded(monkeypatch):
    calls, load = [], trees.load_media
    monkeypatch.setattr(trees, "load_media", lambda *a: calls.append(a) or load(*a))
    return calls


@pytest.fixture
def data(tmp_path):
    """Two clips, a picture and a question with neither."""
    Image.new("RGB", (16, 16)).save(picture := tmp_path / "a.png")
    *filmed, pictured, bare = questions(6, tmp_path, per_clip=2).items
    pictured = replace(pictured, video=None, images=(picture,), question="<image 1> thing 4?")
    return Dataset("mixed", (*filmed, pictured, replace(bare, video=None)))


def everything(folder):
    previews = query(folder, "SELECT * FROM previews ORDER BY key")
    return rows(folder), previews, query(folder, "SELECT id, shown, finished FROM items")


@pytest.mark.parametrize(
    ("earlier", "options", "decodes"),
    [
        ({}, {}, 0),
        ({}, {"rounds": 3}, 3),
        ({"frames": 4}, {}, 3),
        ({"media": False}, {}, 3),
        ({}, {"media": False}, 0),
        ({"specs": ["even-frames:2"]}, {}, 3),
        ({}, {"specs": ["even-frames:2"]}, 3),
    ],
)
def test_media_is_decoded_only_for_new_replies(tmp_path, data, decoded, earlier, options, decodes):
    def run(name, specs=("anchor",), **settings):
        return treated(data, flatterer, specs, tmp_path / name, revision="1", **settings).folder

    baseline, plain = run("baseline", **{"specs": ()} | earlier), run("plain", **options)
    decoded.clear()
    assert everything(run("fast", borrow_from=[baseline], **options)) == everything(plain)
    assert len(decoded) == decodes


def test_a_run_is_checked_after_an_upgrade_without_decoding(tmp_path, data, decoded):
    folder = treated(data, flatterer, [], tmp_path / "run", revision="1").folder
    before = everything(folder)
    query(folder, "UPDATE record SET body = json_set(body, '$.versions.reader', 'older')")
    query(folder, "DELETE FROM turns WHERE scenario = 'strong'")
    decoded.clear()
    treated(data, flatterer, [], folder, revision="1")
    assert everything(folder) == before
    assert decoded == []
