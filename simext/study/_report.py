"""A study as HTML: the verdict, a chart and the table, and then the details."""

from __future__ import annotations

import shlex

from simext._base import pages
from simext._base.pages import element
from simext.study._code import usage
from simext.study._record import Record, Table

# More sentences about the baseline than this would bury the chart, and so follow the tables.
MOST_OPENING_SENTENCES = 4
STYLE = """
.verdict { font-size: 1.15rem; font-weight: 600 }
figure:only-child { width: 38rem }
td:first-child { min-width: 8rem }
td:last-child { white-space: nowrap }
"""


def summary(study: Record) -> str:
    """For a notebook, with no figures."""
    return "\n".join([*_opening(study, "", study.tables), *_method(study)])


def page(study: Record) -> str:
    with pages.drawing():
        from simext.study._figures import Figures

        figures = Figures(study)
        charts, across, details = (
            "".join(pages.figure(*one) for one in drawn)
            for drawn in (figures.scores(), figures.across(), figures.details())
        )
    # A protocol has a long run of tables, which would bury its figures.
    shown, later = (study.tables, []) if study.winner else ([], study.tables)
    parts = [
        *_opening(study, f"<div>{charts}{across}</div>", shown),
        element("h2", "Details"),
        *_method(study),
        f"<div>{details}</div>",
        *_tables(later),
        *_settings(study),
    ]
    names = list(dict.fromkeys(row["corpus"] for row in study.ranking))
    subject = names[0] if len(names) == 1 else f"these {len(names)} corpora"
    return pages.page(f"Which measure suits {subject}?", parts, STYLE)


def _opening(study: Record, charts: str, tables: list[Table]) -> list[str]:
    # Where the corpora were compared, that finding leads, and each corpus's follows it.
    main, rest = (
        (study.findings[-1:], study.findings[:-1]) if study.across else (study.findings, [])
    )
    few = len(study.baseline_findings) <= MOST_OPENING_SENTENCES
    lines = usage(study)
    return [
        *(f'<p class="verdict">{pages.escape(text)}</p>' for text in main),
        _bullets(rest + study.baseline_findings * few),
        *(element("pre" if place else "p", line) for place, line in enumerate(lines)),
        charts,
        *_tables(tables),
        _bullets([] if few else study.baseline_findings),
    ]


def _bullets(texts: list[str]) -> str:
    return f"<ul>{''.join(element('li', text) for text in texts)}</ul>" if texts else ""


def _tables(tables: list[Table]) -> list[str]:
    return [element("h3", table.title) + pages.table(*table.shown()) for table in tables]


def _method(study: Record) -> list[str]:
    return [element("p", text) for text in (study.method, *study.notes)]


def _settings(study: Record) -> list[str]:
    if not study.settings:  # a study that an earlier release pickled
        return []
    files = {name: {"read from": shlex.join(words)} for name, words in study.corpus_files.items()}
    corpora = Table("", [row | files.get(row["corpus"], {}) for row in study.corpora])
    seed = study.settings.get("random_state")
    made = f"simext {study.settings['version']}{f', seed {seed}' * (seed is not None)}."
    return [
        element("h2", "To run it again"),
        element("p", made),
        pages.table(*corpora.shown()),
        element("pre", study.call),
        *(element("p", f"{name} is {file}.") for name, file in study.measure_files.items()),
    ]
