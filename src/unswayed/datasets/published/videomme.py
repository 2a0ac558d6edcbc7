"""Video-MME (Fu et al., 2024), without subtitles."""

from collections.abc import Iterator

from unswayed.datasets import answers
from unswayed.datasets.cells import BadRow, text, texts
from unswayed.datasets.layout import Layout, RowReader, Source, answer_in, required, signatures
from unswayed.datasets.table import Cells, column_key
from unswayed.items import AnswerKind, Item, Video


def _reader(source: Source) -> RowReader:
    def read(cells: Cells) -> Iterator[Item]:
        # The authors' JSON has a row for each video, and the Hub's file one for each question.
        nested = cells.get("questions") or [{}]
        if not isinstance(nested, list) or not all(isinstance(each, dict) for each in nested):
            raise BadRow("questions is not a list of objects. Download the file again.")
        for each in nested:
            yield item(cells | {column_key(key): value for key, value in each.items()})

    def item(cells: Cells) -> Item:
        options = answers.unlettered(answers.options_in(cells.get("options")))
        answer = text(answer_in(cells), "answer")
        if not (letter := answers.by_letter(answer, options)):
            raise answers.not_an_option(answer, options)
        name = required(cells, "videoid", "url").rpartition("v=")[2]
        return Item(
            id=required(cells, "question_id"),
            question=required(cells, "question"),
            answer=letter,
            kind=AnswerKind.CHOICE,
            options=options,
            video=Video(source.shelf.video(name)),
            categories=texts([cells.get("task_type")], "task_type"),
            dataset=VIDEO_MME.title,
            tags=source.tags(cells, ("duration", "domain", "sub_category")),
        )

    return read


VIDEO_MME = Layout(
    "video-mme",
    "Video-MME",
    signatures(
        "videoid question_id task_type question options answer",
        "url duration domain sub_category questions",
    ),
    _reader,
    splits={"test": ("videomme/test-*.parquet",)},
    usual_splits=("test",),
    hub="lmms-lab/Video-MME",
)
