"""Completes `api.md` with the docstring of every public name, under the topics of its table."""

import inspect
import re
from dataclasses import Field
from operator import attrgetter
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

import hypergraph_xmc as hx
from hypergraph_xmc.runtime.settings import alternatives, help_of, settings_of

_TOPIC = re.compile(r"^\| (\w[^|]*) \| (`.*) \|$", re.M)
_NAME = re.compile(r"`([\w.]+)`")
# Formulas write |x| for a length, which reStructuredText would take for a substitution.
_CODE_OR_SIGN = re.compile(r"(`[^`]*`|^\s*(?:>>>|\.\.\.).*)|([|*])")
_FOREIGN_BASES = "BaseEstimator, ClassifierMixin, Exception, BaseException, Mapping, tuple"


def _names_in(name: str) -> list[str]:
    """Return a class's or function's own name, or the names that only a subpackage offers."""
    if not inspect.ismodule(module := getattr(hx, name)):
        return [name]
    own = [one for one in module.__all__ if one not in hx.__all__]
    return [f"{name}.{one}" for one in own if callable(getattr(module, one))]


_PUBLIC = {one.rpartition(".")[2]: one for name in hx.__all__ for one in _names_in(name)}


def _entry(name: str) -> str:
    path = f"{hx.__name__}.{name}"
    if not inspect.isclass(attrgetter(name)(hx)):
        return f".. autofunction:: {path}"
    # The multi-label classifiers share their methods, so only the default one repeats them.
    is_further_model = name.partition("classifiers.")[2] in hx.classifiers.MODELS.values()
    inherited = "" if is_further_model else f"\n   :inherited-members: {_FOREIGN_BASES}"
    return f".. autoclass:: {path}\n   :members:{inherited}"


def _introduction(name: str) -> str:
    """Return what a subpackage's docstring says after its summary."""
    value = getattr(hx, name)
    return value.__doc__.partition("\n\n")[2] if inspect.ismodule(value) else ""


def _section(topic: str, listed: list[str]) -> str:
    names = [one for name in listed for one in _names_in(name)]
    rows = "\n".join(f"   ~{hx.__name__}.{name}" for name in names)
    entries = "\n\n".join([f".. autosummary::\n   :nosignatures:\n\n{rows}", *map(_entry, names)])
    introduction = "".join(map(_introduction, listed))
    return f"## {topic}\n\n{introduction}\n\n```{{eval-rst}}\n{entries}\n```"


def _linked_row(row: re.Match) -> str:
    """Link each name to its entry, and a subpackage to its section."""

    def link(name: re.Match) -> str:
        if inspect.ismodule(getattr(hx, name[1])):
            return f"[{name[0]}](#{row[1].lower().replace(' ', '-')})"
        return f"{{py:obj}}`~{hx.__name__}.{name[1]}`"

    return _NAME.sub(link, row[0])


def _complete_page(_: Sphinx, page: str, source: list[str]) -> None:
    if page != "docs/api":
        return
    topics = {topic: _NAME.findall(cell) for topic, cell in _TOPIC.findall(source[0])}
    if missing := set(hx.__all__).difference(*topics.values()):
        getLogger(__name__).warning("The table lacks %s.", sorted(missing), location=page)
    sections = [_section(topic, names) for topic, names in topics.items()]
    source[0] = "\n\n".join([_TOPIC.sub(_linked_row, source[0]), *sections])


def _setting_line(declared: Field) -> str:
    named = [one for one in alternatives(declared) if isinstance(one, tuple)]
    choices = ", ".join(f'`"{choice}"`' for one in named for choice in one)
    return f"    {declared.name}: {help_of(declared)}" + (
        f" Choices: {choices}." if choices else ""
    )


def _with_settings_first(lines: list[str], kind: type) -> list[str]:
    """List the settings before the attributes and the example, and name their choices."""
    text = lines[: lines.index("Args:")]
    start = next((at for at, line in enumerate(text) if re.fullmatch(r"\w+:", line)), len(text))
    return [*text[:start], "Args:", *map(_setting_line, settings_of(kind)), "", *text[start:]]


def _marked_up(found: re.Match) -> str:
    if found[2]:
        return f"\\{found[2]}"
    name = found[1].strip("`")
    is_class = name[:1].isupper() and name in _PUBLIC
    return f":py:class:`~{hx.__name__}.{_PUBLIC[name]}`" if is_class else found[1]


def _prepare_docstring(
    _: Sphinx, what: str, name: str, value: Any, __: Any, lines: list[str]
) -> None:
    if what == "class" and hasattr(value, "get_params") and settings_of(value) and "Args:" in lines:
        lines[:] = _with_settings_first(lines, value)
    lines[:] = [_CODE_OR_SIGN.sub(_marked_up, line) for line in lines]


def _tidy_signature(*arguments: Any) -> tuple[str, str] | None:
    """Show a default that is a module by its name, and not by its path on this machine."""
    *_, signature, result = arguments
    return signature and (re.sub(r"<module '[\w.]*?(\w+)' from .*?>", r"\1", signature), result)


def _is_skipped(_: Sphinx, what: str, name: str, member: Any, *rest: Any) -> bool | None:
    """Skip what scikit-learn gives to every estimator, and a named tuple to each field."""
    is_foreign = str(getattr(member, "__module__", "")).startswith("sklearn")
    return is_foreign or str(member.__doc__).startswith("Alias for field") or None


def setup(app: Sphinx) -> None:
    """Complete the page when Sphinx reads it, and prepare each docstring before napoleon does."""
    for extension in "autodoc", "autosummary", "napoleon":
        app.setup_extension(f"sphinx.ext.{extension}")
    app.connect("source-read", _complete_page)
    app.connect("autodoc-process-docstring", _prepare_docstring, priority=100)
    app.connect("autodoc-process-signature", _tidy_signature)
    app.connect("autodoc-skip-member", _is_skipped)
