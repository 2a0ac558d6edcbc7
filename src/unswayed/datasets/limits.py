"""The most that a dataset may hold. Each limit is well above the largest published benchmark."""

from unswayed.items import LETTERS

TEXT_BYTES = 256 << 20  # A text file, or a workbook once unzipped.
PARQUET_BYTES = 4 << 30  # On disk and in memory. These files carry their images.
ROWS = 1_000_000
COLUMNS = 500
CELLS = 20_000_000
CELL_CHARACTERS = 100_000
NESTING = 20
OPTIONS = len(LETTERS)
IMAGES = 100
ROWS_ABOVE_HEADER = 50
