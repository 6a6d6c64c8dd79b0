"""Fits the matcher's weights to labelled domains, and prints its figures on domains that the weights have not seen.

Each domain is onboarded under weights that were fitted to the others. The weights that are written come from all.
`labelled_domains.py` says what a domain's folder holds.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import combinations, pairwise, repeat
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

from labelled_domains import Domain, Labelled
from matcher_regression import Trial, fit_weights

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher import draft_adapter, weights
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.tables import choose_table
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.sources.source import Source
from ratchet.adapters.warnings.checking import warn
from ratchet.workspace.errors import RatchetError

MODES = ("next, real", "next, anonymous", "first, real", "first, anonymous")
SHARES = ("wrong picks flagged", "right picks flagged", "swaps caught", "false alarms")
SWAPS_PER_SOURCE = 3
BANDS = (0, 0.5, 0.7, 0.9, 0.95, 1.01)


@dataclass
class Figures:
    samples: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """For each figure, the values of which it is the mean."""
    picks: list[tuple[float, bool]] = field(default_factory=list)
    """The probability of each pick, and whether it is right."""


def onboardings(domain: Domain, source: Labelled) -> Iterator[tuple[str, Labelled, Brief]]:
    """Yield each mode, with the file that it onboards and what the matcher is told."""
    for mode, labelled in zip(MODES, [source, domain.anonymous(source)] * 2, strict=True):
        yield mode, labelled, domain.brief(labelled, with_peers=mode.startswith("next"))


def collect_trials(folder: Path, scratch: Path) -> list[Trial]:
    """Measure the pairs that compete in each mode, and in small files with missing columns. No weight changes them."""
    domain = Domain(folder, scratch)
    trials = []
    for source in domain.sources:
        briefs = [(labelled, brief) for _, labelled, brief in onboardings(domain, source)]
        for labelled in (domain.small(source), domain.foreign(source)):
            briefs.append((labelled, domain.brief(labelled, with_peers=False)))
        for labelled, brief in briefs:
            draft = AdapterDraft(brief, Adapter(read=choose_table(brief, brief.data).read))
            pairs = draft.assigner.contenders(list(domain.schema.fields), draft.kept_columns)
            trials.append(Trial(pairs, [labelled.is_right(pair.field, pair.column) for pair in pairs]))
    return trials


def evaluate(folder: Path, scratch: Path, fitted: dict[str, float]) -> Figures:
    weights.FITTED.update(fitted)
    domain = Domain(folder, scratch)
    figures = Figures()
    for source in domain.sources:
        for mode, labelled, brief in onboardings(domain, source):
            _score_onboarding(figures, mode, labelled, brief)
        _score_warnings(figures, domain, domain.anonymous(source))
    return figures


def _score_onboarding(figures: Figures, mode: str, labelled: Labelled, brief: Brief) -> None:
    try:
        draft = draft_adapter(brief)
        onboarded = draft.source.with_adapter(draft.adapter)
        mapping = onboarded.mapping
    except RatchetError as error:
        print(f"{brief.name} ({mode}) scores 0, because onboarding stops: {error}", flush=True)
        figures.samples[mode].append(0)
        return
    figures.samples[mode].append(labelled.f1(mapping))
    flagged = _warned(onboarded, brief.peers, {"guess", "wrong-column"}) if mode.endswith("real") else None
    for name, column in mapping.items():
        is_right = labelled.is_right(name, column)
        if flagged is not None:
            figures.samples[f"{'right' if is_right else 'wrong'} picks flagged"].append(name in flagged)
        if pair := draft.picks.get(name):
            figures.picks.append((pair.probability, is_right))


def _score_warnings(figures: Figures, domain: Domain, source: Labelled) -> None:
    """Count the `wrong-column` warnings under the right mapping, and with two columns of one type swapped."""
    peers = domain.brief(source, with_peers=True).peers
    onboarded = domain.pinned(source, {name: column for column, name in source.gold.items()})
    if onboarded is None:
        return
    right = {name: column for column, name in source.gold.items() if name in onboarded.adapter.fields}
    accused = _warned(onboarded, peers, {"wrong-column"})
    figures.samples["false alarms"] += [name in accused for name in right]
    sorts = {name: _sort_of(domain.schema.fields[name]) for name in sorted(right)}
    swaps = [(first, second) for first, second in combinations(sorts, 2) if sorts[first] == sorts[second] != ""]
    for first, second in random.Random(0).sample(swaps, min(len(swaps), SWAPS_PER_SOURCE)):
        swapped = domain.pinned(source, right | {first: right[second], second: right[first]})
        if swapped and swapped.adapter.fields.keys() == right.keys():
            figures.samples["swaps caught"].append(bool({first, second} & _warned(swapped, peers, {"wrong-column"})))


def _sort_of(spec: FieldSpec) -> str:
    """Return `number` or `text` for a field that any column of that sort can fill."""
    if spec.spec.keys() & {"format", "enum", "pattern"} or not spec.types:
        return ""
    return {"integer": "number", "number": "number", "string": "text"}.get(spec.types[0], "")


def _warned(source: Source, peers: list[Source], kinds: set[str]) -> set[str]:
    return {warning.field for warning in warn([source, *peers])[source.name] if warning.kind in kinds}


def print_figures(by_domain: dict[str, Figures]) -> None:
    for names in (MODES, SHARES):
        print(f"\n| domain | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
        means: dict[str, list[float]] = defaultdict(list)
        for domain, figures in by_domain.items():
            own = {name: fmean(values) for name, values in figures.samples.items() if values}
            for name, mean in own.items():
                means[name].append(mean)
            print(_row(domain, own, names))
        print(_row("**mean**", {name: fmean(values) for name, values in means.items()}, names))
    print("\n| probability | picks | mean probability | right |\n|---|--:|--:|--:|")
    picks = [pick for figures in by_domain.values() for pick in figures.picks]
    for low, high in pairwise(BANDS):
        if band := [pick for pick in picks if low <= pick[0] < high]:
            expected, right = map(fmean, zip(*band, strict=True))
            print(f"| {low:.2f} to {min(1, high):.2f} | {len(band)} | {expected:.2f} | {right:.2f} |")


def _row(title: str, values: dict[str, float], names: tuple[str, ...]) -> str:
    return f"| {title} | {' | '.join(f'{values[name]:.2f}' if name in values else '' for name in names)} |"


def find_domains(folders: list[Path]) -> list[Path]:
    domains = []
    for folder in folders:
        schemas = [*folder.glob("schema.json")] or sorted(folder.glob("*/schema.json"))
        domains += [schema.parent.resolve() for schema in schemas]
    return domains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="domains, or folders of domains")
    parser.add_argument("--output", type=Path, default=Path(weights.__file__).with_name(weights.FITTED_FILE))
    parser.add_argument("--jobs", type=int, default=2, help="how many domains to work on at once")
    args = parser.parse_args()
    domains = find_domains(args.folders)
    names = [folder.name for folder in domains]
    if len(set(names)) < max(2, len(names)):
        parser.error("give at least two domains, with different names")
    pool = ProcessPoolExecutor(args.jobs, get_context("spawn")) if args.jobs > 1 else ThreadPoolExecutor(1)
    with tempfile.TemporaryDirectory() as scratch, pool:
        trials = list(pool.map(collect_trials, domains, repeat(Path(scratch))))
        args.output.write_text(json.dumps({"domains": names, "weights": fit_weights(trials)}, indent=2) + "\n")
        print(f"Wrote {args.output}.", flush=True)
        unseen = [fit_weights([other for other in trials if other is not own]) for own in trials]
        print_figures(dict(zip(names, pool.map(evaluate, domains, repeat(Path(scratch)), unseen), strict=True)))


if __name__ == "__main__":
    main()
