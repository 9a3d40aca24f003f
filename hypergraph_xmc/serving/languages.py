"""The languages of a model: that of its texts, and those in which its labels have names."""

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.data.names import Names

UNDETERMINED = "und"

_PAIRS = """
arabic ar armenian hy basque eu catalan ca czech cs danish da dutch nl english en esperanto eo
estonian et finnish fi french fr german de greek el hindi hi hungarian hu indonesian id irish ga
italian it lithuanian lt nepali ne norwegian no persian fa polish pl portuguese pt romanian ro
russian ru serbian sr spanish es swedish sv tamil ta turkish tr yiddish yi
""".split()
_CODES = dict(zip(_PAIRS[::2], _PAIRS[1::2], strict=True))


def text_language(model: MultiLabelClassifier) -> str | None:
    """Return the code of the language in which the model stems its texts, if it does."""
    text = model.features_.text
    return _CODES.get(text.analyzer_.partition("-stems")[0]) if text else None


def names_by_language(model: MultiLabelClassifier) -> dict[str, Names]:
    """Return all labels' names in each known language, with the best language first.

    A label that has no name in a language keeps its usual one.
    """
    if (vocabulary := model.vocabulary_) is None:
        return {}
    return {
        code: tuple(
            name or usual
            for name, usual in zip(vocabulary.names[code], model.label_names_, strict=True)
        )
        for code in vocabulary.shown_languages()
        if code
    }
