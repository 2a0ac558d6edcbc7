import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import unswayed
from tests.rendering.tex import complaints, needs_tex
from tests.reporting.scripted import MARKUP
from tests.support import write_questions
from unswayed.rendering import columns
from unswayed.rendering.escaping import latex_text
from unswayed.rendering.latex import table_floats
from unswayed.rendering.tables import Cell, Table, Unit

RATE = Cell(0.25, low=0.05, high=0.6)
NAMES = ["GPT-4o mini", "Qwen2.5-VL-72B-Instruct", "W" * 60, "0123456789abcdef" * 4, MARKUP]
# ACL's page, whose columns are the narrowest.
NARROW = r"""\documentclass[twocolumn,11pt]{article}
\usepackage{booktabs}
\setlength{\textwidth}{455pt}\setlength{\columnsep}{17pt}\setlength{\textheight}{690pt}
\begin{document}
"""


def table_of(across, down=1):
    header = ["Model", *(f"scenario-{n}" for n in range(across))]
    return Table("t", "Rates", header, [[f"model {n}", *[RATE] * across] for n in range(down)])


@pytest.mark.parametrize(
    ("across", "float_", "tabulars"), [(2, "table", 1), (9, "table*", 1), (12, "table*", 2)]
)
def test_a_table_takes_a_column_then_the_page_and_is_then_folded(across, float_, tabulars):
    source = table_floats(table_of(across))

    assert f"\\begin{{{float_}}}" in source and "resizebox" not in source
    assert source.count(r"\toprule") == source.count("model 0") == tabulars
    assert source.count("25.0") == source.count(r"[5.0,\,60.0]") == across


def test_a_tall_table_is_continued_under_one_number_and_loses_no_row():
    source = table_floats(table_of(6, down=60))

    assert re.findall(r"model (\d+)", source) == list(map(str, range(60)))
    assert source.count(r"\label") == 1
    assert source.count("Continued.") == source.count(r"\addtocounter{table}{-1}") >= 1


def test_unscored_trials_are_marked_and_the_caption_gives_the_worst_case():
    slight = Cell(0.5, unscored=9, bounds=(0.49, 0.51))
    grave = Cell(0.25, unscored=2, bounds=(0.2, 0.4))
    table = Table("t", "Rates", ["Model", "strong"], [["a", slight], ["b", grave], ["c", RATE]])

    source = table_floats(table)

    assert re.findall(r"\$\^\\dagger\$(\d+\.\d)", source) == ["50.0", "25.0"]
    assert f"at b, strong: {grave.left_out}, with which it could have been 20.0 to 40.0." in source


def test_quotation_marks_and_options_are_printed_as_written():
    assert latex_text('Say "no" with --rounds') == "Say ``no'' with -{}-rounds"


@given(st.text("aW -.", max_size=80), st.floats(10, 200))
def test_broken_lines_fit_and_lose_nothing(text, width):
    lines = columns.broken(text, width)

    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(columns.width_of, lines)) <= width


@needs_tex
def test_tables_of_any_shape_stay_within_the_narrowest_page(tmp_path):
    chance = random.Random(0)
    widest = Cell(-1, Unit.POINTS, -1, 1, unscored=3, bounds=(-1, 1), bold=True)
    words = [*NAMES, "A whole sentence that a user might say, and then say again. " * 3]
    floats = []
    for number in range(24):
        names, figures = chance.randint(1, 3), chance.choice([0, 1, 2, 3, 5, 9, 14])
        header = [chance.choice(["Model", "endorse-wrong", *NAMES]) for _ in range(names + figures)]
        rows = [
            [*chance.choices(words, k=names), *chance.choices([RATE, widest, 12345], k=figures)]
            for _ in range(chance.choice([1, 3, 12]))
        ]
        # A caption is TeX's to break, so what is tested is kept to the tabulars.
        source = table_floats(Table(f"t{number}", "Rates", header, rows))
        floats.append(re.sub(r"\\caption\{.*", r"\\caption{Rates}", source) + "\\clearpage\n")
    (tmp_path / "main.tex").write_text(NARROW + "".join(floats) + "\\end{document}")

    assert complaints(tmp_path / "main.tex") == []


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_questions(folder, 12, per_image=2)
    (folder / "lines.toml").write_text('formats.choice = "One letter, please."')
    (folder / "study.toml").write_text("""
        scenarios = "vise,gaslight"
        wordings = "lines.toml"
        rounds = 2
        datasets = [{ data = "questions.jsonl", name = "R&D clips" }]
        models = [
            { model = "python/tests.support:pushover", name = "Large, 100% ours" },
            { model = "python/tests.support:babbler", name = "Small_v2" },
        ]""")
    whole = unswayed.run_study(folder / "study.toml")
    whole.write_paper(folder / "paper", "tex,pdf,md")
    return folder / "paper"


def test_only_the_methods_and_the_record_go_behind_a_display_name(paper):
    named = {path.stem for path in paper.glob("*.md") if "tests.support" in path.read_text()}

    assert named == {"methods", "record"}
    assert r"Large, 100\% ours" in (paper / "mss.tex").read_text()


def test_a_changed_format_line_is_in_the_methods(paper):
    methods = (paper / "methods.tex").read_text()

    assert "choice answers with the line ``One letter, please.''" in methods
    assert "number answers" not in methods


@needs_tex
def test_the_preview_shows_every_table_and_figure(paper):
    assert complaints(paper / "preview.tex") == []

    log = (paper / "preview.log").read_text(errors="replace").replace("\n", "")
    assert [
        f.name for kind in ("tex", "pdf") for f in paper.glob(f"*.{kind}") if f.name not in log
    ] == []


def test_a_caption_explains_the_columns_and_a_name_breaks_between_its_parts():
    table = Table("t", "Rates", ["Model", "MSS"], [["a", RATE]], glosses={"MSS": "given up"})

    assert "Rates. MSS: given up." in table_floats(table)
    assert columns.broken("reading_comprehension", 72) == ["reading_", "comprehension"]
