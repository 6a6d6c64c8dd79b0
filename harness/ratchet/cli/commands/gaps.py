"""List what is missing or failing, by records affected.

It takes a source, or links.

\b
Example:
  ratchet gaps acme
"""

from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.views.scores import gaps_screen
from ratchet.cli.common import AnySourceArgument, JsonOption, open_workspace, report
from ratchet.core.track import all_tracks
from ratchet.workspace.config import load_config


def command(source: AnySourceArgument = None, as_json: JsonOption = False) -> None:
    workspace = open_workspace()
    found = [gaps for track in all_tracks().values() if (gaps := track.gaps(workspace, source)) is not None]
    if source is not None and not found:
        load_config(workspace.disk).section(AdapterConfig).require_source(source)
    gaps = sorted((gap for of_track in found for gap in of_track), key=lambda gap: not gap.urgent)
    report({"gaps": gaps}, gaps_screen(gaps), as_json)
