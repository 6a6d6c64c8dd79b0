"""The two sides of `check`. Each has its own schemas, and both have the base's data and policy."""

from collections.abc import Mapping

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.evaluation.baseline import partial_source
from ratchet.adapters.schema import FieldSpec, Schema
from ratchet.adapters.sources.source import Source
from ratchet.core.proposal import Reason
from ratchet.workspace.cache import Cache
from ratchet.workspace.config import CONFIG, load_config, parse_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files
from ratchet.workspace.workspace import Workspace


class BaseCatalog(Catalog):
    """The base's policy, with the sources and the fields that the branch adds."""

    def __init__(self, workspace: Workspace, policy: Files, cache: Cache) -> None:
        branch_config = load_config(workspace.disk)
        self._branch = Catalog(workspace.root, workspace.disk, branch_config, cache)
        base = load_config(policy).document if policy.read(CONFIG) is not None else {}
        sources = {**branch_config.document.get("sources", {}), **base.get("sources", {})}
        super().__init__(workspace.root, policy, parse_config({**base, "sources": sources}), cache)
        self._branch.protection = self.protection

    def schema(self, name: str) -> Schema:
        branch_schema = self._branch.schema(name)
        is_named = self.config.sources[name].schema_path or self.config.schema_path
        if not is_named or self.policy.read(self.config.schema_of(name)) is None:
            return branch_schema
        return super().schema(name).merged(branch_schema)

    def branch_sources(self) -> tuple[dict[str, Source], list[Reason]]:
        """Return the working tree's sources under its schemas, and a reason for each adapter that those break."""
        sources = {}
        reasons = []
        for name in sorted(self._branch.names(self._branch.policy)):
            source, error = self._branch_source(name)
            sources[name] = with_fields(source, self.schema(name).fields)
            if error:
                message = f"The adapter of {name} does not fit the branch's schema. {error.cause}"
                reasons.append(Reason(code="bad-edit", message=message, source=name))
        return sources, reasons

    def _branch_source(self, name: str) -> tuple[Source, InputError | None]:
        disk = self._branch.policy
        theirs, ours = self._branch.schema(name), self.schema(name)
        if (theirs.fields, theirs.outline) == (ours.fields, ours.outline):
            # An adapter that the branch leaves alone is then the base's own object, and is scored once.
            return self.source(name, disk), None
        data = self.data_of(name)
        try:
            source = self._branch.source(name, disk, data)
            source.compile()
        except InputError as error:
            working_part = partial_source(self._branch, name, disk, data)
            if working_part is None:
                raise
            return working_part, error
        return source, None


def with_fields(source: Source, fields: Mapping[str, FieldSpec]) -> Source:
    """Return the source with these fields left empty where its schema lacks them, so that gold may name them."""
    if fields.keys() <= source.schema.fields.keys():
        return source
    schema = source.schema.with_fields(fields)
    return Source(source.name, source.data, source.adapter, schema, source.files, source.cache)
