"""From a file to a table, by the file's extension."""

from pathlib import Path

from unswayed.datasets import limits
from unswayed.datasets.delimited import read_delimited
from unswayed.datasets.json_files import read_json
from unswayed.datasets.table import IsHeader, Table, refusal, rows_of_split
from unswayed.errors import DataError

_JSON = (".jsonl", ".ndjson", ".json")
_WORKBOOKS = (".xlsx", ".xlsm")
EXTENSIONS = (*_JSON, ".csv", ".tsv", *_WORKBOOKS, ".parquet")
_LFS_POINTER = b"version https://git-lfs"


def read_table(path: Path, is_header: IsHeader, split: str | None = None) -> Table:
    """`split` chooses a workbook's sheet, a list of a JSON object, or rows by their `split`."""
    extension = path.suffix.lower()
    if extension not in (*EXTENSIONS, ".txt"):
        raise refusal(path, f"not a format that can be read. Save it as {', '.join(EXTENSIONS)}.")
    try:
        _check_file(path, limits.PARQUET_BYTES if extension == ".parquet" else limits.TEXT_BYTES)
        if extension == ".parquet":
            from unswayed.datasets.parquet import read_parquet

            return rows_of_split(read_parquet(path), split)
        if extension in _WORKBOOKS:
            from unswayed.datasets.excel import read_workbook

            return read_workbook(path, is_header, split)
        content = read_text(path)
    except OSError as error:
        raise refusal(path, f"{error.strerror}. Check the path.") from error
    # Counted before parsing, since a few bytes of "{}," or ",," become far more in memory.
    if sum(map(content.count, "\n,[{" if extension in _JSON else "\n,;\t|")) > limits.CELLS:
        raise refusal(path, f"more than {limits.CELLS:,} cells. Split the file.")
    if extension in _JSON:
        return read_json(path, content, split)
    return rows_of_split(read_delimited(path, content, is_header), split)


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        mend = 'Save the file as UTF-8 (in Excel, "CSV UTF-8").'
        raise DataError([f"{path}, line {line}: the text is not UTF-8. {mend}"]) from error


def _check_file(path: Path, most: int) -> None:
    if not (size := path.stat().st_size):
        raise refusal(path, "the file is empty. Export it again.")
    if size > most:
        raise refusal(path, f"larger than the limit of {most >> 20:,} MiB. Split the file.")
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise refusal(path, "is a Git LFS pointer, not the data. Run `git lfs pull`.")
