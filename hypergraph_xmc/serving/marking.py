"""Where a label's reasons stand in a text, so that the page can mark them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from hypergraph_xmc.classifiers.reasons import Reason
from hypergraph_xmc.features.analyzers import Analyzer
from hypergraph_xmc.tagging.evidence.name_index import bare

# The start and the end of a part of the text, counted in code points.
Span = tuple[int, int]

_MOST_SPANS = 200


class Marker:
    """Finds reasons in one text. Their words are folded, so the text is read as the model did."""

    def __init__(self, text: str, analyzer: Analyzer) -> None:
        self._text, self._analyzer = text, analyzer
        chunks, self._places = defaultdict(list), defaultdict[str, list[Span]](list)
        for found in re.finditer(r"\S+", text):
            chunks[found[0]].append(found.start())
        for chunk, starts in chunks.items():
            for word in dict.fromkeys(analyzer.words(chunk)):
                first, last = _within(chunk, word)
                self._places[analyzer.stem(word)] += ((at + first, at + last) for at in starts)

    def spans(self, reasons: Iterable[Reason]) -> list[Span]:
        """Return the places of some reasons, in the text's order."""
        found = (islice(self._spans_of(reason), _MOST_SPANS) for reason in reasons)
        return sorted({span for own in found for span in own})

    def _spans_of(self, reason: Reason) -> Iterator[Span]:
        if reason.kind == "passage":
            pattern = r"\s*".join(map(re.escape, reason.evidence.split()))
            yield from (found.span() for found in islice(re.finditer(pattern, self._text), 1))
        elif reason.kind in ("term", "name"):
            for word in self._analyzer.words(bare((reason.evidence,))[0]):
                yield from self._places.get(self._analyzer.stem(word), ())


def _within(chunk: str, word: str) -> Span:
    """Return the place of a word between two spaces, or all of that if folding has changed it."""
    found = re.search(re.escape(word), chunk, re.IGNORECASE) or re.search(r"\w(.*\w)?", chunk)
    return found.span() if found else (0, len(chunk))
