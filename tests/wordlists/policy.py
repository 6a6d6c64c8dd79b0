from ratchet.workspace.protection import TrackPolicy


def answers(config):
    return [entry["answers"] for entry in config.get("wordlists", {}).values()]


POLICY = TrackPolicy(keys=("wordlists",), table="wordlists", required_key="answers", answer_files=answers)
