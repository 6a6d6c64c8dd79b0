"""What a person asks of a cycle: checked, handed to the proposer, and held against its answer."""

from collections.abc import Sequence

from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.evaluation.gaps import starting_gaps
from ratchet.adapters.sources.data import Data
from ratchet.adapting.bench import Bench
from ratchet.core.proposal import Reason
from ratchet.models.change import EVERY_FIELD, Findings, Target
from ratchet.workspace.errors import InputError
from ratchet.workspace.protection import VisibleFiles


def brief_for(bench: Bench, target: Target, overrides: Overrides) -> Brief:
    catalog = bench.catalog
    return Brief(
        name=target.name,
        schema=catalog.schema(target.name),
        data=Data(()) if bench.retires else bench.data,
        sample=bench.sample,
        files=VisibleFiles(bench.head, catalog.protection.read),
        peers=list(bench.peers.values()),
        gaps=starting_gaps(bench.before, target, overrides),
        overrides=overrides,
        cache=catalog.cache,
    )


def unheeded(brief: Brief, findings: Findings) -> list[Reason]:
    """The matcher keeps to `--map` by construction. An agent has only been asked to."""
    if findings.after is None:
        return []
    reads = {one.field: one.reads.split(" + ") for one in findings.fields if one.source == brief.name}
    mapping, faults = findings.after.sources[brief.name].mapping, []
    for column, pinned in brief.overrides.pins.items():
        filled = [field for field, header in mapping.items() if column in (header, *reads.get(field, []))]
        faults += [f"{field} must read column {column!r}." for field in pinned if field not in filled]
        faults += [f"{field} may not read column {column!r}." for field in filled if not pinned]
    return [Reason(code="out-of-scope", message=fault, source=brief.name) for fault in faults]


def check_names(bench: Bench, target: Target, overrides: Overrides, allow_loss: Sequence[str]) -> None:
    """A name that was mistyped is found before anything is spent."""
    catalog, name = bench.catalog, target.name
    exists = bench.head.read(adapter_path(name)) is not None
    if target.action == "onboard" and exists:
        raise InputError(f"{name} has an adapter already.", f"ratchet fix {name} --sample FILE, or another --name")
    if not target.location:
        catalog.config.source(name)
        if not exists:
            raise InputError(f"{adapter_path(name)} is not committed.", f"ratchet onboard FILE --name {name}")
    fields = catalog.schema(name).fields
    if overrides.only not in (None, *fields):
        raise InputError(f"The schema has no field {overrides.only!r}.", f"use one of {', '.join(fields)}")
    known = {f"{one}.{field}" for one in catalog.config.sources for field in (*catalog.schema(one).fields, EVERY_FIELD)}
    if unknown := [key for key in allow_loss if key not in known]:
        raise InputError(f"--allow-loss {unknown[0]} names no field of a source.", "write it as SOURCE.FIELD")
