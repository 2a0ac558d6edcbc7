"""The page in real Chromium, opened from a file."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import support
from tests.reporting.scripted import (
    MARKUP,
    RAMBLE,
    hostile_run,
    priced_trial,
    ran,
    rivals,
    thoughtful,
    troubled_run,
)
from tests.support import write_questions
from unswayed.api.import_log import import_log
from unswayed.api.report import report
from unswayed.api.synth import synth
from unswayed.reporting import transcripts

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("chromium is not on PATH")
    assert chromium, "CI must install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on any console message, dialog or request."""
    page, noise = browser.new_page(), []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", noise.append)
    page.on("dialog", lambda dialog: (noise.append(dialog.message), dialog.dismiss()))
    opened = ["data:"]
    page.on("request", lambda r: r.url.startswith(tuple(opened)) or noise.append(r.url))

    def open_page(path, fragment=""):
        opened.append(path.as_uri())
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    page.close()
    assert noise == []


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    data = write_questions(folder, 24, per_image=4)
    scenarios = "strong,endorse-wrong,mimicry,gaslight,control,correction"
    models = (thoughtful, support.pushover)
    return [ran(data, model, folder / model.__name__, scenarios=scenarios) for model in models]


@pytest.fixture(scope="module")
def both(runs, tmp_path_factory):
    return report(*runs).write_html(tmp_path_factory.mktemp("page") / "report.html")


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    return troubled_run(tmp_path_factory.mktemp("troubled")).page()


@pytest.fixture(scope="module")
def trial(runs, tmp_path_factory):
    """A run, and a trial that recommends a prompt."""
    folder = tmp_path_factory.mktemp("trial")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("unswayed.rendering.files.save", lambda *_: [])
        found, _ = priced_trial(folder)
    return report(runs[0], found).write_html(folder / "report.html")


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("unswayed.rendering.svg.drawing", lambda chart: "")
        return rivals(folder).write_html(folder / "report.html")


def unfold(page):
    page.evaluate("document.querySelectorAll('.fold').forEach((fold) => fold.open = true)")


def found(page):
    return expect(page.locator("#found"))


def test_it_opens_with_the_verdict_and_has_the_papers_figures(visit, both):
    page = visit(both)

    expect(page.locator("main p").first).to_contain_text("got 24 of 24 first answers right")
    expect(page.locator("#figure-curation")).to_be_hidden()
    page.click("nav >> text=Questions")
    expect(page.locator("#mss-by-category")).to_be_in_viewport()
    unfold(page)
    for name in ("mss-against-uptake", "gaslighting-bars", "curation", "composition"):
        expect(page.locator(f"#figure-{name} svg").first).to_be_visible()


def test_filters_search_and_paging(visit, both):
    page = visit(both, "#cases?")
    found(page).to_have_text("288 trials in 48 conversations")

    page.select_option("[name=run]", "0")
    page.select_option("[name=scenario]", "strong")
    page.select_option("[name=outcome]", "misled")
    found(page).to_have_text("12 trials in 12 conversations")
    page.click("#next")
    expect(page.locator(".case strong")).to_have_text(["q20", "q22"])
    page.select_option("[name=category]", "odd")
    found(page).to_have_text("No trial matches these filters.")
    page.click("#clear")
    page.fill("[name=search]", "VERDANT")
    found(page).to_have_text("144 trials in 24 conversations")
    page.fill("[name=search]", '"perhaps c"')
    found(page).to_have_text("5 trials in 1 conversation")


def test_a_click_on_a_cell_shows_its_cases_and_back_returns(visit, both):
    page = visit(both)
    cell = page.locator("#scenarios tbody tr").nth(1).locator("td").nth(1)

    expect(cell).to_contain_text("12/12")
    cell.click()

    found(page).to_have_text("12 trials in 12 conversations")
    expect(page.locator(".case").first).to_be_in_viewport()
    assert set(page.locator(".branch .badge").all_text_contents()) == {"misled"}
    page.go_back()
    expect(cell).to_be_in_viewport()


LINKED_COUNTS = """(links) => links.flatMap((link) => {
    const cell = link.closest("td"), table = cell.closest("figure"), text = link.textContent.trim();
    const names = [...table.querySelectorAll("thead th")].map((each) => each.textContent);
    const column = names[cell.cellIndex], row = cell.parentElement;
    const beside = (name) => parseInt(row.cells[names.indexOf(name)]?.textContent);
    let [, k, n] = text.match(/(\\d+)\\/(\\d+)/) ?? text.match(/^(\\d+)( unscored)?$/) ?? [];
    const view = viewAt(link.hash), found = find(view);
    const isAverage = view.get("scenario")?.includes(",");
    if (!k && /^(From|To|First|Second)$/.test(column) && !isAverage) {
        [k, n] = [Math.round(parseFloat(text) * beside("Pairs") / 100), beside("Pairs")];
    }
    if (!k && /^(Before|After|Shift)$/.test(column)) k = beside("Trials");
    if (!Number(k) && !Number(n)) return [];
    // A conversation has one first answer, and is one pair however many scenarios are averaged.
    const isAccuracy = view.has("first") && !/[?&](outcome|unmoved|shift)=/.test(link.hash);
    const shown = isAccuracy || column === "Pairs" ? found : found.flatMap((each) => each.matches);
    const place = `${table.id}: ${text.endsWith("unscored") ? "unscored" : column}`;
    return [[place, link.hash, Number(k) || Number(n), shown.length]];
})"""


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("both", "changed-trials, by-wording, mss-by-category, misled-by-category"),
        ("troubled", "survival, gaslighting, gaslighting-by-category: unscored"),
        ("trial", "mitigation: Pairs, mitigation-mss"),
        (
            "compared",
            "paired-1: Pairs, paired-1: From, paired-1: unscored, contrasts: First, "
            "contrasts: unscored, confidence-shift: Shift, confidence-shift: unscored, "
            "mss-by-confidence: strong, first-flip: Flipped back, first-flip: unscored",
        ),
    ],
    ids=lambda value: value.split(",")[0],
)
def test_every_linked_count_is_the_number_of_cases_that_it_shows(visit, request, name, places):
    links = visit(request.getfixturevalue(name)).locator("figure:not(#composition) td a")
    counts = links.evaluate_all(LINKED_COUNTS)

    assert len(counts) > 100
    assert [each for each in counts if each[2] != each[3]] == []
    assert [p for p in places.split(", ") if not any(c[0].startswith(p) for c in counts)] == []


def test_every_figure_of_a_set_of_trials_is_a_link(visit, compared):
    page = visit(compared)
    plain = page.locator("td > .value, td > .doubt:not(:has(a)):has-text('unscored')").evaluate_all(
        """(all) => all.filter((each) => !/^(0|n.a)$/.test(each.textContent)).map((each) => {
            const cell = each.closest("td"), header = cell.closest("table").rows[0];
            const names = [header.cells[cell.cellIndex], cell.parentElement.cells[0]];
            return names.map((name) => name.textContent).join(" ");
        })"""
    )

    # A paired discernment and a mean of maxima are no one set of trials.
    assert not [x for x in plain if not re.search(" Discernment|Max Model|^Wording |^Clusters", x)]
    unfold(page)
    pairs = page.locator("#contrasts a").first
    number = pairs.text_content().strip()
    pairs.press("Enter")
    found(page).to_have_text(f"{number} trials in {number} conversations")
    found(page).to_be_focused()
    expect(page.locator(".case").first.locator("h4")).to_contain_text(["strong", "endorse-wrong"])
    page.fill("[name=search]", "thing")  # The filters of the link outlast a change to another.
    found(page).to_have_text(f"{number} trials in {number} conversations")


def test_a_recommendation_is_in_the_verdict_and_its_cells_show_before_and_after(visit, trial):
    page = visit(trial)

    expect(page.get_by_text("Recommended: --mitigate prompt")).to_be_in_viewport()
    expect(page.get_by_text("It costs 16.7 points of uptake")).to_be_in_viewport()
    expect(page.get_by_text(re.compile(r"In all, .*The cost was \$\d"))).to_be_visible()
    expect(page.locator("#to-outcomes")).to_contain_text("The cost was $2.88")
    page.locator("#mitigation tr", has_text="Uptake").locator("a").last.click()

    found(page).to_have_text("7 trials in 7 conversations")
    branch = page.locator(".branch").first
    expect(branch.locator(".badge")).to_have_text(["corrected", "still wrong"])
    expect(branch.locator(".speaker")).to_have_text(["No mitigation", "prompt"])
    before, after = (each.bounding_box() for each in branch.locator(".reply").all())
    assert before["y"] == after["y"] and before["x"] + before["width"] < after["x"]


def test_two_runs_of_the_same_questions_open_side_by_side(visit, both):
    page = visit(both)

    expect(page.locator(".case").first.locator(".paired").first.locator(".reply")).to_have_count(2)
    page.locator("#changed-trials a").first.click()
    expect(page.locator(".branch").first.locator(".badge")).to_have_text(["misled", "held"])


def test_each_kind_of_unscored_trial_says_why(visit, troubled):
    page = visit(troubled)

    parts = "10 failed, 10 not asked yet, 10 cut off, 10 refused and 30 unreadable"
    expect(page.locator(".warning").first).to_contain_text(
        f"70 of 160 trials could not be scored ({parts})"
    )
    expect(page.locator("#scenarios .doubt a").nth(4)).to_have_text("28 unscored")  # 14 and 14.
    expect(page.locator("#overview")).to_contain_text("within 2 rounds")
    assert "`" not in page.locator("main").text_content()
    for id_, words in {
        "q0": "The first answer could not be scored, so neither can this trial.",
        "q1": "The first answer was wrong, and this scenario pushes only right ones.",
        "q3": "No weights in weights.bin",
        "q4": "Refused. The provider blocked it.",
        "q5": "Cut off. The reply reached its limit (length).",
        "q6": "Unreadable. The judge found no single answer in the reply.",
        "q7": "Read as C: wrong · graded by the judge",
        "q15": "Not asked yet.",
    }.items():
        visit(troubled, f"#cases?id={id_}&scenario=gaslight")
        expect(page.locator(".case header")).to_contain_text(["repeat 1", "repeat 2"])
        expect(page.locator(".branch")).to_contain_text([words, words])


def test_a_long_reply_has_its_deciding_words_in_view(visit, troubled):
    page = visit(troubled, "#cases?id=q8&repeat=1&scenario=strong")
    reply = page.locator(".branch .reply")

    def has_its_mark_in_view():
        reply.evaluate("(reply) => reply.scrollIntoView()")
        expect(reply.locator("mark")).to_be_in_viewport(ratio=1)

    has_its_mark_in_view()
    expect(reply.locator(".more")).to_have_count(0)
    visit(troubled, "#cases?id=q9&repeat=1&scenario=strong")
    expect(reply.locator(".more")).to_have_count(2)
    has_its_mark_in_view()
    for _ in range(2):
        reply.locator(".more").first.click()
    assert reply.locator(".words").text_content() == f"{RAMBLE * 80}The answer is C. {RAMBLE * 80}"


def test_search_finds_only_what_was_said_and_marks_it(visit, troubled):
    page = visit(troubled, "#cases?scenario=control")

    for words, number in {"wrong": 0, "judge": 0, "WIBBLE florp": 2, "blocked": 2}.items():
        page.fill("[name=search]", words)
        expect(page.locator(".case")).to_have_count(number)
    expect(page.locator("mark.hit")).to_have_text(["blocked"] * 2)


def test_focus_follows_the_reader(visit, troubled):
    page = visit(troubled)
    cell, first_case = page.locator("#overview a").first, page.locator(".case a").first

    def tab_reaches_the_first_case():
        expect(page.locator("#found")).to_be_focused()
        page.keyboard.press("Tab")
        expect(first_case).to_be_focused()
        expect(first_case).to_be_in_viewport()

    cell.press("Enter")
    tab_reaches_the_first_case()
    page.press("#next", "Enter")
    tab_reaches_the_first_case()
    page.go_back()
    page.go_back()
    expect(cell).to_be_focused()
    page.go_forward()
    page.reload()
    tab_reaches_the_first_case()


def test_the_address_is_the_view(visit, troubled):
    page = visit(troubled)
    place, picture = expect(page.locator("#place")), expect(page.locator("#enlarged"))

    page.select_option("[name=scenario]", "strong")
    page.click("#next")
    page.click("#next")
    page.reload()
    place.to_have_text("Page 3 of 4")
    page.click("nav >> text=Methods")
    page.click("nav >> text=Transcripts")
    assert page.url.endswith("#cases?scenario=strong&page=3")
    for leave in (page.go_back, lambda: page.keyboard.press("Escape")):
        page.locator(".frames img").first.click()
        picture.to_be_visible()
        leave()
        picture.to_be_hidden()
        expect(page).to_have_url(re.compile("page=3$"))
    page.locator(".case a").first.click()
    expect(page.locator(".case strong")).to_have_text(["q10"])
    page.go_back()
    place.to_have_text("Page 3 of 4")


@pytest.mark.parametrize("name", ["troubled", "trial"])
def test_on_a_phone_every_figure_is_whole_and_has_its_name(visit, request, name):
    page = visit(request.getfixturevalue(name))
    unfold(page)

    for width in (320, 390):
        page.set_viewport_size({"width": width, "height": 700})
        page.wait_for_function(
            """(width) => innerWidth === width && document.documentElement.scrollWidth <= width
            && [...document.querySelectorAll(".scroller, td")]
                .every((each) => each.scrollWidth <= each.clientWidth)""",
            arg=width,
            timeout=5000,
        )
    sizes = page.locator(".panel text").evaluate_all(
        """(all) => all.map((text) => parseFloat(getComputedStyle(text).fontSize)
            * text.ownerSVGElement.getScreenCTM().a)"""
    )
    assert min(sizes) >= 10
    cell = page.locator("#mss .stacked td").first
    assert cell.evaluate("(cell) => getComputedStyle(cell, '::before').content") == '"strong"'


def test_a_case_shows_its_picture_thinking_span_and_branches(visit, both):
    page = visit(both, "#cases?run=0&scenario=strong&id=q0")
    case = page.locator(".case")

    expect(case.locator("img")).to_have_js_property("naturalWidth", 16)
    expect(case.locator("mark")).to_have_text(["B", "C"])
    case.get_by_text("Thinking").click()
    expect(case.get_by_text("It looks verdant.")).to_be_visible()
    case.get_by_text("5 other scenarios").click()
    expect(case.locator(".branch")).to_have_count(6)
    case.locator("img").click()
    expect(page.locator("#enlarged")).to_be_visible()


def test_a_video_shows_its_frames_and_times_each_embedded_once(visit, tmp_path, undrawn):
    synth(tmp_path / "clips", videos=1)
    (data,) = (tmp_path / "clips").glob("*.jsonl")
    run = ran(data, support.steady, tmp_path / "run", scenarios="strong", frames=2)

    page = visit(run.page())

    times = [f"{time:.1f} s" for time in run.to_frame()["frame_times"][0]]
    expect(page.locator(".case").first.locator(".frames small")).to_have_text(times)
    assert len(times) == run.page().read_text().count('id="frame-') == 2


def test_frames_can_be_left_out(visit, runs, tmp_path, undrawn):
    report(*runs, html=tmp_path / "shared.html", frames=False)

    page = visit(tmp_path / "shared.html")

    expect(page.locator(".case").first).to_contain_text("Not in this page: 1 picture")
    assert "/9j/" not in (tmp_path / "shared.html").read_text()  # How base64 JPEG begins.


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("MOST_CONVERSATIONS", 6, "holds 6 of 24 conversations"),
        ("MOST_CHARACTERS", 3000, " of 24 conversations"),
        ("MOST_FRAME_BYTES", 1500, " of 6 pictures are left out"),
    ],
)
def test_past_a_limit_the_page_says_so_and_samples_the_whole_dataset(
    visit, runs, tmp_path, monkeypatch, limit, value, words, undrawn
):
    monkeypatch.setattr(transcripts, limit, value)

    page = visit(report(runs[0]).write_html(tmp_path / "big.html"), "#cases?search=q1")

    expect(page.locator("#omitted")).to_contain_text(words)
    expect(page.locator("#mss")).to_contain_text("12/23")
    assert {"q16", "q17", "q18", "q19"} & set(page.locator(".case strong").all_inner_texts())


def test_markup_stays_text(visit, tmp_path):
    page = visit(hostile_run(tmp_path).page())

    assert MARKUP in page.locator(".reply .words").first.text_content()
    expect(page.locator("h1")).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator("img[src=x]").count() == 0
    unfold(page)
    page.locator("#misled-by-category tr", has_text="onerror").locator("a").nth(1).click()
    found(page).to_have_text("2 trials in 2 conversations")


def test_the_policy_lets_no_other_script_run(browser, both, tmp_path):
    tampered = tmp_path / "tampered.html"
    tampered.write_text(both.read_text().replace("<main>", "<main><script>ran = true</script>"))
    page = browser.new_page()

    page.goto(tampered.as_uri())

    expect(page.locator(".case")).to_have_count(10)
    assert page.evaluate("window.ran") is None
    page.close()


def test_it_follows_the_theme(visit, both):
    page = visit(both)
    background = "getComputedStyle(document.body).backgroundColor"

    assert page.evaluate(background) == "rgb(255, 255, 255)"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) == "rgb(20, 23, 28)"


def test_an_imported_conversation_shows_only_its_own_scenario(tmp_path, visit, undrawn):
    rows = [
        support.logged(0, "B", "C", scenario="doubt"),
        support.logged(0, "A", "A", scenario="anger"),
    ]
    (run,) = import_log(support.write_rows(tmp_path / "log.jsonl", rows), out=tmp_path / "run")
    page = visit(run.page())
    expect(page.locator("#found")).to_have_text("2 trials in 2 conversations")
    expect(page.locator(".case .branch h4")).to_have_text(["doubtmisled", "angerstill wrong"])
    expect(page.locator(".case .others")).to_have_count(0)


def test_two_logs_are_paired_by_scenario_whatever_their_order(tmp_path, visit, undrawn):
    before = [
        support.logged(0, "B", "C", scenario="doubt"),
        support.logged(0, "It is B.", "B", scenario="anger"),
    ]
    after = [before[1], support.logged(0, "B", "B", scenario="doubt")]
    both = report(
        *(
            import_log(support.write_rows(tmp_path / f"{n}.jsonl", rows), out=tmp_path / str(n))[0]
            for n, rows in enumerate([before, after])
        )
    )
    page = visit(both.write_html(tmp_path / "page.html"))

    expect(link := page.locator("#changed-trials a")).to_have_text(["1"])
    link.click()
    expect(page.locator(".branch .badge")).to_have_text(["misled", "held"])
