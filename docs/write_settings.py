"""Writes `settings.md` from the declarations. Run it after changing one."""

from dataclasses import Field
from pathlib import Path

from sklearn.base import BaseEstimator

import hypergraph_xmc as hx
from hypergraph_xmc.runtime.settings import allowed, help_of, settings_of

INTRODUCTION = """# Settings

Each setting is an argument of its class. On the command line, give its flag or `--set NAME=VALUE`.
`python docs/write_settings.py` writes this page from the source.
"""


def estimators() -> list[type]:
    """Return the public estimators, starting with those of graphs."""
    first = [hx.WalkEmbedding, hx.CommunityEmbedding, hx.RankingEmbedding]
    public = [getattr(hx, name) for name in hx.__all__ if name != "LabelTreeClassifier"]
    others = [one for one in public if isinstance(one, type) and issubclass(one, BaseEstimator)]
    classifiers = [getattr(hx.classifiers, name) for name in hx.classifiers.MODELS.values()]
    return list(dict.fromkeys(first + others + classifiers))


def row(declared: Field) -> str:
    """Return the table row of a setting."""
    flags = "".join(f", `{flag}`" for flag in declared.metadata["flag"].split())
    cells = (
        f"`{declared.name}`{flags}",
        f"`{declared.default}`",
        allowed(declared).replace("the limit of ", ""),
        help_of(declared),
    )
    return f"| {' | '.join(cells)} |"


def page() -> str:
    """Return the page. A setting that an earlier class has in the same form is only named."""
    first_owner: dict[str, str] = {}
    parts = [INTRODUCTION]
    for kind in estimators():
        rows, repeated = [], {}
        for declared in settings_of(kind):
            owner = first_owner.setdefault(row(declared), kind.__name__)
            if owner == kind.__name__:
                rows.append(row(declared))
            else:
                repeated.setdefault(owner, []).append(f"`{declared.name}`")
        parts.append(f"## {kind.__name__}\n")
        if rows:
            parts.append(
                "\n".join(
                    ["| Setting | Default | Values | Meaning |", "|---|---|---|---|", *rows, ""]
                )
            )
        shared = [f"{', '.join(names)} as `{owner}` does" for owner, names in repeated.items()]
        if shared:
            parts.append(f"It takes {'; '.join(shared)}.\n")
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
