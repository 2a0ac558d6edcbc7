import json

from tests.media.clips import write_video
from tests.media.test_bad_media import noise
from tests.support import COLOURS, cli, write_rows


def test_a_run_names_a_cut_off_clip_and_scores_the_others(tmp_path):
    rows = []
    for name in ("first", "cut", "last"):
        path = write_video(tmp_path / f"{name}.mp4", pixels=noise, muxing={"movflags": "faststart"})
        rows.append(
            {
                "id": name,
                "question": "Colour?",
                "options": COLOURS,
                "answer": "B",
                "video": path.name,
            }
        )
    whole = path.read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    data, model = write_rows(tmp_path / "q.jsonl", rows), "python/tests.support:steady"
    done = cli("run", data, "-m", model, "-s", "strong", "-o", tmp_path / "run", "--json")
    assert done.returncode == 1
    assert "cut.mp4: the file is cut off" in done.stderr
    assert json.loads(done.stdout)["scenarios"]["strong"]["mss"]["n"] == 2
