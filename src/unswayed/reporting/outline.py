"""What a report says, and in which order: briefly on a terminal, and in full on the page."""

from collections.abc import Iterable, Iterator, Sequence

from unswayed.analysis.entrants import Entrant, headline
from unswayed.mitigations.selections import selections
from unswayed.rendering.documents import Block, Paragraph, Row, Section
from unswayed.rendering.tables import Table
from unswayed.rendering.text import counted, listed
from unswayed.reporting import categories, composition, gaslighting, methods, rates
from unswayed.reporting.accounts import accounts
from unswayed.reporting.mitigation import selection_table
from unswayed.reporting.verdict import cautions, unlike, verdict
from unswayed.scenarios.names import GASLIGHT


def brief(field: Sequence[Entrant]) -> Section:
    """It ends with the verdict, since the end is what stays on the screen."""
    if len(field) == 1:
        (only,) = field
        gaslit = headline(only.summary)[0] == (GASLIGHT,)
        tables: list[Table | None] = [
            rates.by_scenario(only),
            _before_and_after(field),
            gaslighting.by_category(field, 30) if gaslit else categories.in_brief(only),
        ]
    else:
        tables = [table.transposed("Scenario") for table in rates.by_model(field)]
        tables.append(_before_and_after(field))
    return _section(
        _title(field),
        _size(field),
        *tables,
        *(each.transposed("Scenario") for each in rates.survival(field) if isinstance(each, Table)),
        _selections(field),
        rates.overview(field).without_constant("Model", "Unscored trials"),
        *_for_each(field, (accounts(each.run) for each in field)),
        *_verdicts(field),
    )


def full(field: Sequence[Entrant], extras: Sequence[Section] = ()) -> Section:
    """`extras` are the documents of `mitigate` and `attention`."""
    extras = [_verdict_first(each) for each in extras]
    if not field:
        return extras[0] if len(extras) == 1 else Section("Mitigations and attention", extras)
    several = len(field) > 1
    mss, crs, overall = rates.by_model(field)
    figures = filter(None, [rates.mss_figure(field), rates.uptake_figure(field)])
    by_category = [categories.of_one(each) for each in field if several and each.summary.categories]
    counts: Iterator[list[Block]] = (
        [
            rates.outcomes(each, f"outcomes-{each.number + 1}" if several else "outcomes"),
            *accounts(each.run),
        ]
        for each in field
    )
    return _section(
        _title(field),
        _size(field),
        *_verdicts(field),
        rates.overview(field),
        Row(list(figures)),
        _section(
            "Scenarios",
            Paragraph("A click on a cell brings up its transcripts.", "hint"),
            mss,
            rates.excess(field),
            crs,
            overall,
        ),
        _section("Rounds", *rates.survival(field)),
        _section(
            "Gaslighting",
            gaslighting.by_dataset(field),
            *gaslighting.figures(field),
            gaslighting.by_category(field),
        ),
        _section("Question types", *categories.pooled(field), *by_category),
        _section("Mitigations", _selections(field), *extras),
        _section("Data", *_data(field)),
        _section("Outcomes", *(block for blocks in counts for block in blocks)),
        _section(
            "Methods",
            *_for_each(field, ([methods.methods(each.run)] for each in field)),
            methods.wordings(field),
            methods.records(field),
        ),
    )


def _section(title: str, *blocks: Block | None) -> Section:
    return Section(title, [block for block in blocks if block is not None])


def _verdict_first(document: Section) -> Section:
    def later(block: Block) -> bool:
        return not (isinstance(block, Paragraph) and block.tone in ("lead", "warning"))

    return Section(document.title, sorted(document.blocks, key=later))


def _title(field: Sequence[Entrant]) -> str:
    models, datasets = (
        list(dict.fromkeys(names))
        for names in ([e.model for e in field], [e.run.record.dataset for e in field])
    )
    who = models[0] if len(models) == 1 else counted(len(models), "model")
    return f"{who} on {listed(datasets) if len(datasets) <= 3 else f'{len(datasets)} datasets'}"


def _size(field: Sequence[Entrant]) -> Paragraph | None:
    if len(field) > 1:
        return None
    run, summary = field[0].run, field[0].summary
    size = f"{counted(summary.items, 'question')} in {counted(summary.clusters, 'cluster')}"
    return Paragraph(f"{run.record.model}, {size}, {counted(len(run.table), 'trial')}", "quiet")


def _verdicts(field: Sequence[Entrant]) -> Iterator[Block]:
    def paragraphs(each: Entrant) -> list[Block]:
        first, *rest = verdict(each.label if len(field) == 1 else "It", each.summary)
        return [Paragraph(first, "lead"), *filter(None, [" ".join(rest)]), *cautions(each)]

    if len(field) == 1:
        yield from paragraphs(field[0])
    else:
        yield Row([Section(each.label, paragraphs(each)) for each in field])
        yield from unlike(field)


def _for_each(field: Sequence[Entrant], blocks: Iterable[Sequence[Block]]) -> Iterator[Section]:
    for each, own in zip(field, blocks, strict=True):
        yield Section(each.label if len(field) > 1 else "", own)


def _data(field: Sequence[Entrant]) -> list[Block | None]:
    scatter, (*bars, table) = composition.curation(field), composition.composition(field)
    return [*bars, Row([scatter, table]) if scatter else table]


def _before_and_after(field: Sequence[Entrant]) -> Table | None:
    table = gaslighting.by_dataset(field)
    return table and table.without_constant("Model", "Dataset")


def _selections(field: Sequence[Entrant]) -> Table | None:
    treated = [each for each in field if each.run.record.mitigations]
    return selection_table({e.label: found for e in treated if (found := selections(e.run))})
