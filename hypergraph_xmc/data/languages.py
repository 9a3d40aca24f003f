"""Language tags such as `zh-Hant-TW`, which name a language, and perhaps a script and a region."""

import re
from collections.abc import Iterable

# Chinese is often tagged with a region alone, which stands for a script.
_SCRIPTS = {"CN": "Hans", "SG": "Hans", "MY": "Hans", "TW": "Hant", "HK": "Hant", "MO": "Hant"}


def subtags(tag: str) -> list[str]:
    """Split a tag into its parts, each in its usual case. The language comes first."""
    language, *rest = re.split("[-_]", tag.lower())
    cased = {2: str.upper, 4: str.title}
    return [language, *(cased.get(len(part), str)(part) for part in rest)]


def closest_first(wanted: str, tags: Iterable[str]) -> list[str]:
    """Return the tags of the wanted language, the best match first. The script counts most."""
    language, script, rest = _parts(wanted)

    def distance(tag: str) -> tuple[int, int, int]:
        _, own, others = _parts(tag)
        of_script = 0 if own == script or not script else 2 if own else 1
        return of_script, -len(rest & others), len(others - rest) + (own != script)

    return sorted((tag for tag in tags if subtags(tag)[0] == language), key=distance)


def _parts(tag: str) -> tuple[str, str, set[str]]:
    language, *rest = subtags(tag)
    scripts = [part for part in rest if len(part) == 4 and part.isalpha()]
    if language == "zh":
        scripts += (_SCRIPTS[part] for part in rest if part in _SCRIPTS)
    return language, next(iter(scripts), ""), set(rest).difference(scripts)
