"""Asks whether the matcher has guessed right how a table is reshaped, and which of its rows make one record."""

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.answers import Answers
from ratchet.adapters.brief import Overrides
from ratchet.adapters.questions import showing
from ratchet.adapters.questions.question import Option, Question, put
from ratchet.adapters.questions.revision import Revision
from ratchet.adapters.sources.source import Source
from ratchet.core.gaps import Gap
from ratchet.core.views.text import count


def ask_about_key(revision: Revision, field: str) -> None:
    source = revision.draft.source
    fields = [guess.field for guess in revision.guessed("key")]
    key = ", ".join(revision.adapter.key)
    without_key = revision.adapter.model_copy(update={"record": None})
    options = [
        Option(
            f"yes: {count(source.rows, 'row')} are {count(source.records, 'record')}",
            lambda _: revision.confirm(fields, "key", f"Rows with the same {key} are one record: confirmed."),
        ),
        Option(
            "no: each row is a record",
            lambda _: revision.confirm(fields, "key", "Each row is a record: as answered.", without_key),
        ),
    ]
    put(Question(f"Are rows with the same {key} one record?", options, showing.record_lines(source)), revision.person)


def ask_about_steps(revision: Revision, field: str) -> None:
    source = revision.draft.source
    fields = [guess.field for guess in revision.guessed("rows")]
    plain = source.with_adapter(Adapter(read=revision.adapter.read))
    options = [
        Option(
            f"yes: it then has {count(source.rows, 'row')}",
            lambda _: revision.confirm(fields, "rows", "The steps are confirmed."),
            showing.reshaped_lines(source),
        ),
        Option(
            f"no: read its {count(plain.rows, 'row')} as they stand",
            lambda _: _drop_steps(revision, fields, plain.sample.columns),
            showing.reshaped_lines(plain),
        ),
    ]
    steps = [f"{number}. {step.describe()}" for number, step in enumerate(revision.adapter.steps, 1)]
    shown = steps + _dropped_lines(plain, source)
    put(Question("Should the table be reshaped by these steps?", options, shown), revision.person)


def _dropped_lines(plain: Source, reshaped: Source) -> list[str]:
    """Show the first rows that the steps drop. That is known only of a table that is sampled whole, and not pivoted."""
    is_whole = all(source.sample.height == source.rows for source in (plain, reshaped))
    if not is_whole or any(step.do == "pivot" for step in reshaped.adapter.steps):
        return []
    kept = set(reshaped.sample_places)
    dropped = [position for position, place in enumerate(plain.sample_places) if place not in kept]
    lines = [showing.row_line(plain.sample.row(position)) for position in dropped[: showing.MAX_VALUES]]
    return [f"They drop {count(len(dropped), 'row')}:", *lines] if dropped else []


def _drop_steps(revision: Revision, guessed: list[str], columns: list[str]) -> None:
    """Keep the key and the rules that need no step, and look for the other fields in the plain table."""
    source, adapter = revision.draft.source, revision.adapter
    lost = [field for field in adapter.fields if not set(source.bind(field, source.columns).keys) <= set(columns)]
    keeps_key = set(lost).isdisjoint(adapter.key)
    gone = ["rows"] if keeps_key else ["rows", "key"]
    plain = Adapter(
        read=adapter.read,
        record=adapter.record if keeps_key else None,
        fields={field: rule for field, rule in adapter.fields.items() if field not in lost},
        guesses=[guess for guess in adapter.guesses if guess.field not in lost and guess.about not in gone],
        answers=adapter.answers.without(lost).merged(Answers(confirmed={field: ["rows"] for field in guessed})),
    )
    gap = Gap(kind="unused-column", source=source.name, records=0, message="The steps are gone.")
    draft = revision.redraft(plain, Overrides(), [gap])
    if not keeps_key and draft.rules.keys() >= set(adapter.key):
        draft.set_key(adapter.key)
        draft.guess(adapter.key[0], "key")
    revision.accept(draft.adapter, ["The table is read as it stands: as answered.", *draft.notes])
