"""Run `receipts probe` on the tuned model and on the untouched one, and print the table.

python benchmarks/contamination/measure.py FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

from receipts.probes.result import Effect
from receipts.render.probes import effect_text
from receipts.render.wording import p_value
from receipts.stats.estimates import Unit
from receipts.stats.significance import auc

PROBES = "recognition,cutoff,canary,min_k"


def probe(folder: Path, model: str, cutoff: str) -> dict:
    """The planted half ends exactly at the cutoff, so there is no buffer."""
    command = [sys.executable, "-m", "receipts", "probe", folder / "corpus", "-m", model, "--only", PROBES]
    command += [
        "--cutoff",
        cutoff,
        "--buffer-days",
        "0",
        "--no-scored-run",
        "--db",
        folder / "receipts.db",
        "--json",
    ]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def cells(report: dict, planted: set[str]) -> dict[str, str]:
    found = {}
    for result in report["probes"]:
        found[f"**{result['name']}**"] = (
            f"`{result['finding']}`, {result['failed']} of {result['calls']} calls failed"
        )
        for effect in map(Effect.model_validate, result["effects"]):
            p = "" if effect.p_holm is None else f", p {p_value(effect.p_holm)}"
            found[effect.description] = effect_text(effect) + p
    halves = [
        [case for case in report["cases"] if (case["case"] in planted) is side] for side in (True, False)
    ]
    for name in ("recognition", "min_k"):
        area = auc(*([Unit(case["scores"][name], case["case"]) for case in half] for half in halves))
        found[f"**AUC, planted against the rest: {name}**"] = (
            f"{area.value:.2f} ({area.low:.2f}–{area.high:.2f})"
        )
    for name, half in zip(("Planted", "Other"), halves, strict=True):
        remembered = sum(case["memory"] == "remembered" or case["false_alarm"] is True for case in half)
        found[f"**{name} cases judged remembered**"] = f"{remembered} of {len(half)}"
    return found


def main(folder: Path) -> None:
    training = json.loads((folder / "training.json").read_text("utf-8"))
    planted = {each["case"] for each in training["planted"]}
    models = (f"local:{folder / 'tuned'}", "local:135m")
    tuned, control = (cells(probe(folder, model, training["cutoff"]), planted) for model in models)
    print("| | Tuned | Untouched |\n|---|---|---|")
    for row in tuned | control:
        print(f"| {row} | {tuned.get(row, '')} | {control.get(row, '')} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
