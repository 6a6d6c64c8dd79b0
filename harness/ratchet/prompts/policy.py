"""The prompt track's key in the config, and the files that it protects. The guard imports this."""

from ratchet.workspace.protection import Document, TrackPolicy


def _labelled_data(config: Document) -> list[str]:
    return [prompt["data"] for prompt in config.get("prompts", {}).values()]


POLICY = TrackPolicy(keys=("prompts",), table="prompts", required_key="data", answer_files=_labelled_data)
