"""The adapter track's keys in the config, and the files that they protect. The guard imports this."""

import posixpath

from ratchet.workspace.protection import Document, TrackPolicy, exact_pattern


def _unwritable(config: Document) -> list[str]:
    sources = config.get("sources", {}).values()
    schemas = [exact_pattern(table["schema"]) for table in (config, *sources) if table.get("schema")]
    # A source's path may be a glob, so it is a pattern already.
    partner_files = [f"/{posixpath.normpath(source['path'])}" for source in sources]
    return ["/sources/", *schemas, *partner_files]


POLICY = TrackPolicy(
    keys=("schema", "proposer", "sources", "drift"), table="sources", required_key="path", unwritable=_unwritable
)
