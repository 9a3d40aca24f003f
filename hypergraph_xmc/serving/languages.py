"""The language of a model's texts."""

from hypergraph_xmc.classifiers.base import MultiLabelClassifier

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
