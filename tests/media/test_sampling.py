from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.media.clips import CODECS, numbered, numbers, times, write_video
from unswayed.errors import MediaError, UsageError
from unswayed.items import Video
from unswayed.media import decoding, load_clip, media_digest
from unswayed.media.sampling import sample


@pytest.mark.parametrize("suffix", CODECS)
def test_every_container_gives_the_same_samples(tmp_path, suffix):
    clip = load_clip(Video(write_video(tmp_path / f"a.{suffix}", 20, fps=25)), 4)
    assert numbers(clip) == [2, 7, 12, 17]
    assert times(clip) == pytest.approx([0.08, 0.28, 0.48, 0.68])
    assert clip.duration == pytest.approx(0.8)
    assert {frame.image.mode for frame in clip.frames} == {"RGB"}


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm"])
@pytest.mark.parametrize("fps", [30, Fraction(30000, 1001), 24])
def test_rounded_timestamps_do_not_move_a_sample_that_falls_between_frames(tmp_path, suffix, fps):
    clip = load_clip(Video(write_video(tmp_path / f"a.{suffix}", 16, fps=fps)), 8)
    assert numbers(clip) == [1, 3, 5, 7, 9, 11, 13, 15]


def test_frames_carry_their_true_times(tmp_path):
    video = Video(write_video(tmp_path / "a.mp4", 300, fps=30))
    clip = load_clip(video, 5)
    assert numbers(clip) == [30, 90, 150, 210, 270]
    assert times(clip) == [1, 3, 5, 7, 9]
    assert clip.source == video


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "gif"])
@pytest.mark.parametrize("count", [1, 3])
def test_a_short_clip_gets_no_filler(tmp_path, suffix, count):
    clip = load_clip(Video(write_video(tmp_path / f"a.{suffix}", count)), 8)
    assert numbers(clip) == list(range(count))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_varying_rate_is_sampled_by_time(tmp_path, suffix):
    stamps = [*range(20), 20, 45, *range(70, 80)]
    path = write_video(tmp_path / f"a.{suffix}", stamps=stamps, options={"bf": "0"})
    clip = load_clip(Video(path), 4)
    assert numbers(clip) == [10, 20, 21, 22]
    assert times(clip) == pytest.approx([1, 2, 4.5, 7])


def test_a_gif_keeps_its_own_delays(tmp_path):
    first, *rest = (Image.fromarray(numbered(number)) for number in range(4))
    first.save(
        tmp_path / "a.gif", save_all=True, append_images=rest, duration=[100, 100, 800, 1000]
    )
    clip = load_clip(Video(tmp_path / "a.gif"), 2)
    assert (numbers(clip), times(clip), clip.duration) == ([2, 3], [0.2, 1], 2)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
def test_time_counts_from_the_first_frame(tmp_path, suffix):
    path = write_video(tmp_path / f"a.{suffix}", stamps=range(500, 520))
    clip = load_clip(Video(path), 4)
    assert (numbers(clip), clip.duration) == ([2, 7, 12, 17], 2)
    assert numbers(load_clip(Video(path, start=1), 2)) == [12, 17]


def test_frames_hidden_by_a_trim_are_not_shown(tmp_path):
    clip = load_clip(Video(write_video(tmp_path / "a.mp4", stamps=range(-6, 20))), 4)
    assert (numbers(clip), clip.duration) == ([8, 13, 18, 23], 2)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "flv"])
def test_sound_that_outlasts_the_picture_is_not_sampled(tmp_path, suffix):
    clip = load_clip(Video(write_video(tmp_path / f"a.{suffix}", sound=(0, 9))), 4)
    assert (numbers(clip), clip.duration) == ([2, 7, 12, 17], 2)


def test_start_and_end_follow_the_players_clock_when_sound_comes_first(tmp_path):
    path = write_video(tmp_path / "a.mp4", stamps=range(30, 50), sound=(0, 5))
    assert numbers(load_clip(Video(path, start=4, end=5), 2)) == [12, 17]


def test_a_live_recording_needs_no_duration_or_index(tmp_path):
    path = write_video(tmp_path / "a.webm", 200, muxing={"live": "1"}, options={"g": "20"})
    with av.open(path) as file:
        assert (file.duration, file.streams.video[0].frames) == (None, 0)
    assert numbers(load_clip(Video(path), 4)) == [25, 75, 125, 175]


def test_a_recording_that_begins_between_key_frames(tmp_path):
    options = {"x264-params": "keyint=20:scenecut=0"}
    path = write_video(tmp_path / "a.ts", 60, options=options)
    with av.open(path) as file:
        cut = list(file.demux())[10].pos
    path.write_bytes(path.read_bytes()[cut:])
    assert numbers(load_clip(Video(path), 4)) == [25, 35, 45, 55]


def test_reordered_frames_in_an_avi_come_in_the_order_shown(tmp_path):
    options = {"x264-params": "bframes=3:b-adapt=0:keyint=24:scenecut=0"}
    path = write_video(tmp_path / "a.avi", 90, codec="libx264", options=options)
    assert numbers(load_clip(Video(path), 90)) == list(range(90))
    assert times(load_clip(Video(path), 3)) == [1.5, 4.5, 7.5]


def test_part_of_a_video(tmp_path):
    path = write_video(tmp_path / "a.mp4", 100)
    clip = load_clip(Video(path, start=4, end=6), 4)
    assert (numbers(clip), clip.duration) == ([42, 47, 52, 57], 2)
    assert times(clip) == [0.2, 0.7, 1.2, 1.7]
    overlong = load_clip(Video(path, start=8, end=60), 4)
    assert (numbers(overlong), overlong.duration) == ([82, 87, 92, 97], 2)
    with pytest.raises(MediaError, match=r"a\.mp4: there is nothing from 30 s to the end .* 10 s"):
        load_clip(Video(path, start=30), 4)
    with pytest.raises(UsageError, match="at least 1"):
        load_clip(Video(path), 0)


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        ("mp4", "libx264", {"x264-params": "keyint=24:bframes=3:b-adapt=0:scenecut=0"}),
        ("mp4", "libx264", {"x264-params": "keyint=24:bframes=3:b-adapt=0:open-gop=1:scenecut=0"}),
        ("mkv", "libx264", {"x264-params": "keyint=24:bframes=3:b-adapt=0:open-gop=1:scenecut=0"}),
        ("mov", "libx265", {"x265-params": "keyint=24:log-level=none", "preset": "ultrafast"}),
        ("ts", "libx264", {"g": "24"}),
        ("flv", "libx264", {"g": "24"}),
        ("webm", "libvpx-vp9", {"g": "24", "cpu-used": "8"}),
        ("avi", "mpeg4", {"g": "24", "bf": "2"}),
        ("avi", "libx264", {"g": "24", "bf": "0"}),
        ("wmv", "wmv2", {"g": "24"}),
    ],
)
def test_seeking_gives_the_pixels_of_plain_decoding(tmp_path, monkeypatch, suffix, codec, options):
    path = write_video(tmp_path / f"a.{suffix}", 300, fps=25, codec=codec, options=options)
    with av.open(path) as file:
        plain = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    decoded, decode = [], decoding._decoded

    def counting(*arguments):
        for each in decode(*arguments):
            decoded.append(each)
            yield each

    monkeypatch.setattr(decoding, "_decoded", counting)
    for count in (31, 7, 5, 3):
        decoded.clear()
        clip = load_clip(Video(path), count)
        expected = [int(300 * (span + 0.5) / count + 0.05) for span in range(count)]
        assert numbers(clip) == expected
        assert times(clip) == pytest.approx([index / 25 for index in expected])
        for index, frame in zip(expected, clip.frames, strict=True):
            # Two ways of converting YUV differ by a few levels.
            assert np.abs(np.asarray(frame.image).astype(int) - plain[index]).max() <= 8
    assert len(decoded) <= 3 * 24


def test_a_failed_seek_falls_back_on_decoding_from_the_start(tmp_path, monkeypatch):
    video = Video(write_video(tmp_path / "a.mp4", 200, options={"g": "20"}))
    sought = load_clip(video, 4)

    def miss(*_):
        raise decoding._Lost(0)

    monkeypatch.setattr(decoding, "_packets_from", miss)
    assert load_clip(video, 4).frames == sought.frames


@given(st.lists(st.integers(1, 50), min_size=1, max_size=40), st.integers(1, 20))
def test_each_sample_is_the_frame_on_screen_at_a_midpoint(lengths, count):
    on_screen = [index for index, length in enumerate(lengths) for _ in range(length)]
    starts = [on_screen.index(index) for index in range(len(lengths))]
    expected = {on_screen[len(on_screen) * (2 * n + 1) // (2 * count)] for n in range(count)}
    assert sample(starts, len(on_screen), Video(None), count).indices == tuple(sorted(expected))


def write_frames(folder, count):
    folder.mkdir()
    for number in range(count):
        name = f"Frame{number}.PNG" if number % 3 else f"frame{number}.jpg"
        Image.fromarray(numbered(number)).save(folder / name)
    return folder


def test_a_folder_of_frames_is_read_in_natural_order(tmp_path):
    folder = write_frames(tmp_path / "frames", 20)
    for clutter in (".DS_Store", "._frame0.jpg", "notes.txt"):
        (folder / clutter).write_text("x")
    clip = load_clip(Video(folder), 4)
    assert (numbers(clip), times(clip), clip.duration) == ([2, 7, 12, 17], [2, 7, 12, 17], 20)
    clip = load_clip(Video(folder, start=5, fps=2), 2)
    assert (numbers(clip), times(clip), clip.duration) == ([12, 17], [1, 3.5], 5)


def test_frames_of_another_size_are_boxed_in(tmp_path):
    folder = write_frames(tmp_path / "frames", 2)
    Image.new("RGB", (10, 10), "red").save(folder / "frame2.png")
    last = load_clip(Video(folder), 3).frames[-1].image
    assert last.size == (96, 32)
    assert (last.getpixel((48, 16)), last.getpixel((2, 16))) == ((255, 0, 0), (0, 0, 0))


def test_digests_follow_the_bytes_and_the_part_and_not_the_path(tmp_path):
    one, copy = write_video(tmp_path / "a.mp4"), tmp_path / "b.mp4"
    copy.write_bytes(one.read_bytes())
    assert media_digest(Video(one, start=1)) == media_digest(Video(copy, start=1.0))
    before = load_clip(Video(one), 4).digest
    assert before == load_clip(Video(copy), 4).digest != load_clip(Video(copy), 5).digest
    parts = [Video(one), Video(one, start=1), Video(one, end=1), Video(one, fps=1)]
    assert len({media_digest(part) for part in parts}) == 4
    replaced = load_clip(Video(write_video(one, 40)), 4)
    assert replaced.digest != before
    assert numbers(replaced) == [5, 15, 25, 35]


def test_a_folders_digest_covers_every_frame(tmp_path):
    one, other = write_frames(tmp_path / "a", 5), write_frames(tmp_path / "b", 5)
    assert media_digest(Video(one)) == media_digest(Video(other))
    Image.fromarray(numbered(99)).save(other / "Frame4.PNG")
    assert media_digest(Video(one)) != media_digest(Video(other))
