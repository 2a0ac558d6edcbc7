"""From a path to what a model is shown. Every failure is a MediaError that names the file."""

import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageOps

from unswayed.conversation import Clip, Frame, Media, Picture
from unswayed.digests import digest, file_digest
from unswayed.errors import MediaError, UsageError
from unswayed.items import Video
from unswayed.media import limits
from unswayed.media.images import read_image
from unswayed.media.limits import Unusable
from unswayed.media.sampling import Sample, sample
from unswayed.media.watchdog import pulse, watched

# Raise this when the same file would give other pixels or times, so no stored reply is reused.
_RULES = 1
_FOLDER_FPS = 1.0
_FRAME_FILE = re.compile(r"[^.].*\.(jpe?g|png|webp|bmp|gif|tiff?|p[pg]m|jp2|avif|hei[cf])", re.I)


def media_digest(source: Video | Path) -> str:
    """A hash of the source's bytes and of the part that is used, wherever the files lie."""
    if isinstance(source, Video):
        return _part_digest(_video_digest(source.path), source)
    with _naming(source):
        return _checked_digest(source)


def load_clip(video: Video, frames: int) -> Clip:
    """Up to `frames` frames, spread evenly in time. No frame is repeated to make up the count."""
    if frames < 1:
        raise UsageError(f"--frames must be at least 1, not {frames}.")
    content = _video_digest(video.path)

    def read() -> Clip:
        if video.path.is_dir():
            chosen, shown = _sample_folder(video, frames)
        else:
            from unswayed.media.decoding import sample_file

            chosen, shown = sample_file(video, frames, content)
        identity = _clip_digest(content, video, frames)
        return Clip(identity, _of_one_size(shown, chosen), chosen.duration, source=video)

    with _naming(video.path):
        return watched(read)


def load_picture(path: Path) -> Picture:
    identity = _picture_digest(path)
    with _naming(path):
        return Picture(identity, watched(lambda: read_image(path)), source=path)


def load_media(source: Video | Path, frames: int) -> Media:
    return load_clip(source, frames) if isinstance(source, Video) else load_picture(source)


def without_pixels(source: Video | Path, frames: int) -> Media:
    """What loading would give, but empty. Its digest is enough to find stored replies."""
    if isinstance(source, Video):
        return Clip(_clip_digest(_video_digest(source.path), source, frames), (), 0, None)
    return Picture(_picture_digest(source), Image.Image())


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except MediaError:
        raise
    except Unusable as error:
        raise MediaError(f"{path}: {error}") from error
    except FileNotFoundError as error:
        raise MediaError(f"{path}: no such file. Check the path, or give --media-root.") from error
    except PermissionError as error:
        raise MediaError(f"{path}: no permission to read it.") from error
    except ImportError:
        raise  # The installation is at fault, not the file.
    except Exception as error:  # Decoders raise nearly every kind of error on damaged input.
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise MediaError(f"{path}: cannot be read ({cause}). Fetch or save it again.") from error


def _clip_digest(content: str, video: Video, frames: int) -> str:
    return digest(_part_digest(content, video), frames, _RULES)


def _picture_digest(path: Path) -> str:
    return digest(media_digest(path), _RULES)


def _part_digest(content: str, video: Video) -> str:
    return digest(
        content, [v if v is None else float(v) for v in (video.start, video.end, video.fps)]
    )


def _video_digest(path: Path) -> str:
    with _naming(path):
        if path.is_dir():
            return digest([media_digest(file) for file in _frame_files(path)])
        return _checked_digest(path)


def _checked_digest(path: Path) -> str:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # Reading a pipe or a device might never end.
        raise Unusable("this is not an ordinary file.")
    if not status.st_size:
        raise Unusable("the file is empty. Fetch or save it again.")
    if status.st_size > limits.FILE_GIGABYTES * 10**9:
        raise Unusable(f"it is over the limit of {limits.FILE_GIGABYTES} GB. Cut it into parts.")
    return file_digest(path)


def _frame_files(folder: Path) -> list[Path]:
    """The folder's images in natural order, where frame2 comes before frame10."""

    def place(file: Path) -> tuple[list[int | str], str]:
        pieces = re.split(r"(\d+)", file.stem.casefold())
        return [int(piece) if n % 2 else piece for n, piece in enumerate(pieces)], file.name

    files = sorted((f for f in folder.iterdir() if _FRAME_FILE.fullmatch(f.name)), key=place)
    if not files:
        raise Unusable("this folder holds no images. Name a video file or a folder of its frames.")
    return files


def _sample_folder(video: Video, count: int) -> tuple[Sample, Iterable[Frame]]:
    fps = _FOLDER_FPS if video.fps is None else video.fps
    if not fps > 0:
        raise Unusable(f"fps must be above 0, not {fps:g}.")
    files = _frame_files(video.path)
    chosen = sample([n / fps for n in range(len(files))], len(files) / fps, video, count)

    def frame(index: int) -> Frame:
        pulse()
        with _naming(files[index]):
            return Frame(read_image(files[index]), chosen.since_start(index / fps))

    return chosen, map(frame, chosen.indices)


def _of_one_size(frames: Iterable[Frame], chosen: Sample) -> tuple[Frame, ...]:
    """Models stack a clip's frames, so one of another size is boxed in as a player would do."""
    kept: list[Frame] = []
    for frame in frames:
        size = (kept[0] if kept else frame).image.size
        limits.check_clip(len(chosen.indices), *size)
        if frame.image.size != size:
            frame = Frame(ImageOps.pad(frame.image, size, Image.Resampling.BICUBIC), frame.time)
        kept.append(frame)
    return tuple(kept)
