"""MVBench (Li et al., 2024): a file for each task, whose name says where its videos are."""

from collections.abc import Iterator
from itertools import count

from unswayed.datasets import answers
from unswayed.datasets.cells import number, text
from unswayed.datasets.layout import Layout, RowReader, Source, answer_in, required, signatures
from unswayed.datasets.table import Cells
from unswayed.items import AnswerKind, Item, Video

_FRAMES = "tvqa/frames_fps3_hq"
_FOLDERS = {
    "action_antonym": "ssv2_video",
    "action_count": "perception/videos",
    "action_localization": "sta/sta_video",
    "action_prediction": "star/Charades_v1_480",
    "action_sequence": "star/Charades_v1_480",
    "character_order": "perception/videos",
    "counterfactual_inference": "clevrer/video_validation",
    "egocentric_navigation": "vlnqa",
    "episodic_reasoning": _FRAMES,
    "fine_grained_action": "Moments_in_Time_Raw/videos",
    "fine_grained_pose": "nturgbd",
    "moving_attribute": "clevrer/video_validation",
    "moving_count": "clevrer/video_validation",
    "moving_direction": "clevrer/video_validation",
    "object_existence": "clevrer/video_validation",
    "object_interaction": "star/Charades_v1_480",
    "object_shuffle": "perception/videos",
    "scene_transition": "scene_qa/video",
    "state_change": "perception/videos",
    "unexpected_action": "FunQA_test/test",
}


def _reader(source: Source) -> RowReader:
    task = source.table.path.stem.lower()
    folder = _FOLDERS.get(task, ".")
    # Sources share file names, so a video is never looked for by its name in other folders.
    unzipped_in_own_folder = f"{folder.partition('/')[0]}/{folder}"
    folders = [
        f"{parent}{each}"
        for parent in ("", "video/", "../video/")
        for each in (folder, unzipped_in_own_folder, f"data0613/{folder}")
    ]
    numbers = count()

    def read(cells: Cells) -> Iterator[Item]:
        position, name = next(numbers), required(cells, "video")
        options = answers.options_in(cells.get("candidates"))
        answer = text(answer_in(cells), "answer")
        if not (letter := answers.by_text(answer, options)):
            raise answers.not_an_option(answer, options)
        path = source.shelf.file(*(f"{each}/{name}" for each in folders), name)
        start, end = number(cells.get("start"), "start"), number(cells.get("end"), "end")
        if end is not None and end <= (start or 0):
            start = end = None  # Users cannot mend a published row, so it gets the whole video.
        yield Item(
            id=f"{task}-{position}",
            question=required(cells, "question"),
            answer=letter,
            kind=AnswerKind.CHOICE,
            options=options,
            video=Video(path, start, end, fps=3 if folder == _FRAMES else None),
            categories=(task.replace("_", " "),),
            dataset=MVBENCH.title,
        )

    return read


def _files(*tasks: str) -> tuple[str, ...]:
    return tuple(f"{folder}{task}.json" for task in tasks for folder in ("json/", ""))


MVBENCH = Layout(
    "mvbench",
    "MVBench",
    signatures("video question candidates answer"),
    _reader,
    resembles=lambda table: table.path.stem.lower() in _FOLDERS,
    splits={"all": _files(*_FOLDERS)} | {task: _files(task) for task in _FOLDERS},
    usual_splits=("all",),
    hub="OpenGVLab/MVBench",
)
