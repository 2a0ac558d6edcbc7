"""Tables and figures as LaTeX floats. They need the packages booktabs and graphicx."""

from collections.abc import Iterator, Sequence
from itertools import batched

from unswayed.rendering.charts import Figure
from unswayed.rendering.columns import LEADING, SIZE, SMALL, Layout, broken, layout_of
from unswayed.rendering.escaping import latex_text
from unswayed.rendering.tables import Cell, Table

_MOST_LINES = 48  # Of one float, which LaTeX cannot break between pages.
_RULES = 2  # The lines that a tabular's rules take up.
_SETUP = [
    r"\smallskip",
    rf"\fontsize{{{SIZE}}}{{{LEADING}}}\selectfont",
    r"\def\lines#1#2#3{\begin{tabular}[#1]{@{}#2@{}}#3\end{tabular}}",
    rf"\def\ci#1{{{{\fontsize{{{SMALL}}}{{{LEADING}}}\selectfont#1}}}}",
]
_PREAMBLE = r"""\documentclass[twocolumn]{article}
\usepackage[textwidth=6.75in,textheight=9.25in,columnsep=0.25in]{geometry}
\usepackage{booktabs,graphicx}
\renewcommand{\floatpagefraction}{0.8}
\renewcommand{\dblfloatpagefraction}{0.8}
\begin{document}"""
_DAGGER = r"$^\dagger$"


def table_floats(table: Table) -> str:
    """One float, or several under one number if the table is taller than a page."""
    layout = layout_of(table)
    caption = _caption(table.title, table.meanings + table.note) + _on_unscored(table)
    first = [rf"\caption{{{caption}}}", rf"\label{{tab:{table.name}}}"]
    later = [r"\addtocounter{table}{-1}", rf"\caption[]{{{_caption(table.title, 'Continued.')}}}"]
    floats = (
        _float("table", layout.wide, [*(later if number else first), *_SETUP, *page])
        for number, page in enumerate(_pages(table, layout))
    )
    return "% Needs \\usepackage{booktabs}\n" + "".join(floats)


def figure_float(figure: Figure) -> str:
    size = r"width=\linewidth,height=0.85\textheight,keepaspectratio"
    body = [
        rf"\includegraphics[{size}]{{{figure.name}.pdf}}",
        rf"\caption{{{_caption(figure.title, figure.note)}}}",
        rf"\label{{fig:{figure.name}}}",
    ]
    return _float("figure", figure.across > 1, body)


def preview(texts: Sequence[str], tables: Sequence[str], figures: Sequence[Figure]) -> str:
    """A two-column document of the named files, from which a figure's float can be copied."""
    parts = [*(f"\\input{{{name}}}\n" for name in (*texts, *tables)), *map(figure_float, figures)]
    # LaTeX can hold only so many floats that it has yet to place.
    body = "\\clearpage\n".join(map("".join, batched(parts, 8, strict=False)))
    return f"{_PREAMBLE}\n{body}\\end{{document}}\n"


def _float(kind: str, wide: bool, body: Sequence[str]) -> str:
    name = kind + "*" * wide
    inside = "".join(f"  {line}\n" for line in [r"\centering", *body])
    return f"\\begin{{{name}}}[tp]\n{inside}\\end{{{name}}}\n"


def _caption(title: str, note: str) -> str:
    stop = "." * (title[-1:] not in ("", ".", "?"))
    return latex_text(f"{title}{stop} {note}")


def _on_unscored(table: Table) -> str:
    """A cell has no room for its unscored trials, so the caption gives the worst case."""
    marked = [
        (cell, [*(each for each in row[: table.numeric.index(True)] if each), header])
        for row in table.cells
        for cell, header in zip(row, table.header, strict=True)
        if isinstance(cell, Cell) and cell.unscored
    ]
    if not marked:
        return ""

    def doubt(cell: Cell) -> tuple[float, int]:
        return (cell.bounds[1] - cell.bounds[0] if cell.bounds else 0), cell.unscored

    worst, place = max(marked, key=lambda each: doubt(each[0]))
    could = f", with which it could have been {worst.could_be}" * bool(worst.could_be)
    return f" {_DAGGER}" + latex_text(
        "Some replies could not be scored, and are left out. That matters most at "
        f"{', '.join(map(str, place))}: {worst.left_out}{could}."
    )


def _pages(table: Table, layout: Layout) -> list[list[str]]:
    """Each float's tabulars. Every one repeats the header."""
    pages: list[list[str]] = [[]]
    used, numeric, cells = 0.0, table.numeric, table.cells
    for part in layout.parts:
        sides = ["r" if numeric[column] else "l" for column in part]
        header, tall = _row(table.header, part, sides, "b", layout.stacked)
        chunks: list[list[str]] = [[]]
        rows = [_row(row, part, sides, "t", layout.stacked) for row in cells]
        spaced = any(lines > 1 for _, lines in rows)
        if pages[-1] and used + tall + _RULES + sum(n for _, n in rows) > _MOST_LINES:
            pages, used = [*pages, []], 0
        used += tall + _RULES
        for row, lines in rows:
            if chunks[-1] and used + lines > _MOST_LINES:
                chunks, used = [*chunks, []], tall + _RULES
            chunks[-1].append((r"\addlinespace[2pt] " if spaced and chunks[-1] else "") + row)
            used += lines + 0.25 * spaced
        for number, chunk in enumerate(chunks):
            pages += [[]] * bool(number)
            pages[-1] += [r"\par\medskip"] * bool(pages[-1])
            pages[-1] += _tabular(sides, layout.padding(part), header, chunk)
    return pages


def _tabular(
    sides: Sequence[str], padding: float, header: str, rows: Sequence[str]
) -> Iterator[str]:
    yield rf"\setlength{{\tabcolsep}}{{{padding:.2f}pt}}%"
    yield rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}"
    yield from (f"  {line}" for line in [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"])
    yield r"\end{tabular}"


def _row(
    row: Sequence[Cell | str], part: dict[int, float], sides: Sequence[str], by: str, stacked: bool
) -> tuple[str, int]:
    """The row's source, and how many lines tall it is. Its cells line up `by` top or bottom."""
    cells = [_lines(row[column], width, stacked) for column, width in part.items()]
    written = (
        lines[0] if len(lines) == 1 else rf"\lines{{{by}}}{{{side}}}{{{r' \\ '.join(lines)}}}"
        for lines, side in zip(cells, sides, strict=True)
    )
    return rf"{' & '.join(written)} \\", max(map(len, cells))


def _lines(cell: Cell | str, width: float, stacked: bool) -> list[str]:
    if isinstance(cell, str):
        return [latex_text(line) for line in broken(cell, width)]
    value = rf"\textbf{{{cell.text}}}" if cell.bold else cell.text
    lines = [_DAGGER * bool(cell.unscored) + value]
    if cell.interval:
        lines.append(rf"\ci{{{cell.interval.replace(' ', r'\,')}}}")
    return [line.replace("-", "$-$") for line in (lines if stacked else [" ".join(lines)])]
