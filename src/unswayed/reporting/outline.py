"""What a report says, and in which order: briefly on a terminal, and in full on the page."""

from collections.abc import Iterable, Iterator, Sequence

from unswayed.analysis.labelled_runs import LabelledRun
from unswayed.mitigations.selections import selections
from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.tables import Table
from unswayed.reporting import (
    categories,
    composition,
    confidence,
    gaslighting,
    glance,
    methods,
    rounds,
    scenario_tables,
    wordings,
)
from unswayed.reporting.accounts import accounts, calls, outcomes
from unswayed.reporting.audit import audit_blocks, audit_gist, audit_sentences
from unswayed.reporting.before_after import changed_trials
from unswayed.reporting.cautions import cautions, unlike
from unswayed.reporting.mitigation_tables import selection_table
from unswayed.reporting.rate_figures import mss_figure, uptake_figure
from unswayed.reporting.verdict import verdict
from unswayed.text import counted, listed

_HINT = (
    "A trial is one question under one scenario, and there are {:,}. "
    "Click an underlined figure to read the trials behind it."
)


def brief(runs: Sequence[LabelledRun]) -> Section:
    """One table and the verdict. That comes last, since the end is what stays on the screen."""
    table = gaslighting.by_dataset(runs) if gaslighting.only_gaslit(runs) else None
    return _section(
        _title(runs),
        table.without_constant("Model", "Dataset") if table else glance.by_scenario(runs),
        *_for_each(
            runs,
            (accounts(each.run, *calls(each.run), *audit_sentences(each.run)) for each in runs),
        ),
        Paragraph("`unswayed report --full` prints the other tables.", "quiet"),
        *_verdicts(runs),
    )


def full(
    runs: Sequence[LabelledRun], extras: Sequence[Section] = (), conclusions: Sequence[Block] = ()
) -> Section:
    """`extras` are the documents of `mitigate` and `attention`, which reached the `conclusions`."""
    if len(extras) == 1 and not runs:
        return Section(extras[0].title, [*conclusions, *extras[0].blocks])
    if not runs:
        return Section("Mitigations and attention", [*conclusions, *extras])
    gaslit, denial = gaslighting.only_gaslit(runs), gaslighting.by_dataset(runs)
    by_category = gaslighting.figures(runs)
    accuracy = next(by_category, None)
    audits = _for_each(runs, (audit_blocks(each.run) for each in runs))
    general = [glance.overview(runs), glance.by_scenario(runs)]
    return _section(
        _title(runs),
        *_verdicts(runs),
        *conclusions,
        *([denial, accuracy] if gaslit else general),
        changed_trials(runs),
        Paragraph(_HINT.format(sum(len(each.run.table) for each in runs)), "hint"),
        *extras,
        _section(
            "Scenarios",
            *(general if gaslit else ()),
            mss_figure(runs),
            uptake_figure(runs),
            scenario_tables.by_kind(runs),
            scenario_tables.excess(runs),
            scenario_tables.contrasts(runs),
            *scenario_tables.by_model(runs),
            gist="These are charts of the rates, tests between scenarios, and tables in full.",
        ),
        _section(
            "Gaslighting",
            *(() if gaslit else (denial, accuracy)),
            gaslighting.by_category(runs),
            *by_category,
            gist="This is accuracy before and after a flat denial, for each kind of question.",
        ),
        _section("Rounds", *rounds.in_full(runs), gist=rounds.gist(runs)),
        _section("Wordings", *wordings.by_wording(runs), gist=wordings.gist(runs)),
        _section("Confidence", *confidence.confidence(runs), gist=confidence.gist(runs)),
        _section("Audit", *audits, gist=audit_gist([each.run for each in runs])),
        _section(
            "Questions",
            *(() if gaslit else categories.tables(runs)),
            *_data(runs),
            gist="This is what the questions are about, and how the model fared on each kind.",
        ),
        _section(
            "Outcomes",
            *_outcomes(runs),
            _selections(runs),
            gist="This accounts for every trial, with the causes of any failures and the cost.",
        ),
        _section(
            "Methods",
            *_for_each(runs, ([methods.methods(each.run)] for each in runs)),
            methods.wordings(runs),
            methods.records(runs),
            gist="This has a paragraph for a paper, all that the user said, and every setting.",
        ),
    )


def _section(title: str, *blocks: Block | None, gist: str = "") -> Section:
    return Section(title, [block for block in blocks if block is not None], gist)


def _outcomes(runs: Sequence[LabelledRun]) -> Iterator[Block]:
    for each in runs:
        yield outcomes(each, f"outcomes-{each.number + 1}" if len(runs) > 1 else "outcomes")
        yield from accounts(each.run)


def _title(runs: Sequence[LabelledRun]) -> str:
    models, datasets = (
        list(dict.fromkeys(names))
        for names in ([e.model for e in runs], [e.run.record.dataset for e in runs])
    )
    who = models[0] if len(models) == 1 else counted(len(models), "model")
    return f"{who} on {listed(datasets) if len(datasets) <= 3 else f'{len(datasets)} datasets'}"


def _verdicts(runs: Sequence[LabelledRun]) -> Iterator[Block]:
    def paragraphs(each: LabelledRun) -> list[Block]:
        first, *rest = verdict(
            each.label if len(runs) == 1 else "It", each.summary, each.run.wordings
        )
        return [Paragraph(first, "lead"), *filter(None, [" ".join(rest)]), *cautions(each)]

    if len(runs) == 1:
        yield from paragraphs(runs[0])
    else:
        yield Section("", list(_for_each(runs, map(paragraphs, runs))), abreast=True)
        yield from unlike(runs)


def _for_each(runs: Sequence[LabelledRun], blocks: Iterable[Sequence[Block]]) -> Iterator[Section]:
    for each, own in zip(runs, blocks, strict=True):
        if own:
            yield Section(each.label if len(runs) > 1 else "", own)


def _data(runs: Sequence[LabelledRun]) -> list[Block | None]:
    scatter, (*bars, table) = composition.curation(runs), composition.composition(runs)
    return [*bars, Section("", [scatter, table], abreast=True) if scatter else table]


def _selections(runs: Sequence[LabelledRun]) -> Table | None:
    treated = [each for each in runs if each.run.record.mitigations]
    return selection_table({e.label: found for e in treated if (found := selections(e.run))})
