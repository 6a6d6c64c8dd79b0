"""Commands for auditors and for CI."""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.console import Address, Json, here, report
from ratchet.cli.decisions import Why
from ratchet.cli.gates import answer

app = typer.Typer()


@app.command()
def check(
    base: Annotated[str | None, typer.Option(metavar="REF", help="Take adapters, gold and policy from here.")] = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a summary for a pull request.")] = None,
    address: Address = None,
    as_json: Json = False,
) -> None:
    """Fail on lost ground that no receipt waives.

    Scores each adapter beside its last approved version, or REF's, on the data at hand.

    \b
    Example:
      ratchet check --base origin/main --markdown summary.md
    """
    from ratchet.adapters.cluster import Cluster
    from ratchet.auditing.check import check
    from ratchet.review.audits import check_markdown, check_screen

    with Cluster.at(address) as cluster:
        found = check(here(), base, cluster)
    if markdown:
        markdown.write_text(check_markdown(found), encoding="utf-8")
    report(found, check_screen(found), as_json)
    raise typer.Exit(1 if found.reasons else 0)


@app.command()
def audit(
    revisions: Annotated[str, typer.Argument(metavar="[RANGE]", help="As git takes it.")] = "HEAD",
    staged: Annotated[bool, typer.Option("--staged", help="Audit the commit that is about to be made.")] = False,
    as_json: Json = False,
) -> None:
    """Say which commits a receipt covers. Needs no partner data.

    \b
    Example:
      ratchet audit origin/main..HEAD
    """
    from ratchet.auditing import audit
    from ratchet.review.audits import audit_screen

    repo = here().repo
    found = audit.audit(repo, audit.staged(repo) if staged else revisions)
    report(found, audit_screen(found, staged=staged), as_json)
    raise typer.Exit(0 if found.passed else 1)


@app.command()
def verify(
    receipt: Annotated[str | None, typer.Argument(metavar="[RECEIPT]", help="By default, all that landed.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder of past deliveries.")] = None,
    call_model: Annotated[bool, typer.Option("--call-model", help="Run prompts on their holdout again.")] = False,
    as_json: Json = False,
) -> None:
    """Compute the figures in receipts again.

    \b
    Example:
      ratchet verify --data /archive/deliveries
    """
    from ratchet.auditing.verify import verify
    from ratchet.review.audits import verification_screen

    found = verify(here(), receipt, data, call_model=call_model)
    report(found, verification_screen(found), as_json)
    raise typer.Exit(0 if found.passed else 1)


@app.command()
def adopt(
    reason: Why,
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="Or a prompt. By default, all.")] = None,
    as_json: Json = False,
) -> None:
    """Take responsibility for commits that have no receipt.

    \b
    Example:
      ratchet adopt acme --reason "Written by hand before we used Ratchet"
    """
    from ratchet.auditing.adopt import adopt
    from ratchet.judge import losses, regression

    workspace = here()
    receipts, commit = adopt(workspace, source, answer(workspace, "command"), reason)
    lines = [f"Adopted {one.name} in commit {commit[:12]}, with receipt {one.id}." for one in receipts]
    lost = [loss for one in receipts if one.after for loss in losses(one.before, one.after, {})]
    lines += [f"Since before the hand edits, {regression(loss).message}" for loss in lost]
    report({"commit": commit, "receipts": [one.id for one in receipts], "losses": lost}, lines, as_json)


@app.command()
def record(as_json: Json = False) -> None:
    """Commit the receipts of refused and rejected attempts now.

    \b
    Example:
      ratchet record
    """
    from ratchet import gate

    paths = gate.record(here())
    report({"committed": paths}, [f"Committed {path}" for path in paths] or ["Every receipt is committed."], as_json)
