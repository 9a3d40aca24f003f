"""Detecting the language of a corpus, among those that have a stemmer."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from hypergraph_xmc.features.stems import languages
from hypergraph_xmc.features.words import words_of

# Conjunctions and prepositions come first, because even titles have them.
_COMMON_WORDS = {
    "arabic": "في من على إلى عن أن مع التي الذي هذا",
    "armenian": "եւ է են որ այս համար մեջ հետ",
    "basque": "eta edo da ez bat du dira ere buruz",
    "catalan": "i de la el en per amb els les del que un una és",
    "czech": "a v na se z pro ve o do je nebo při jako",
    "danish": "og i af til for på med en et den det er om fra ikke ved",
    "dutch": "en van de het een voor in op met is niet te naar",
    "english": "and of the in for to a on with is from how an",
    "esperanto": "kaj de la en por al kun estas ne pri",
    "estonian": "ja ning või on ei kui see kohta jaoks",
    "finnish": "ja sekä tai on ei että eli ole kuin mitä kanssa",
    "french": "et de la le les des du en pour à un une dans sur est d l",
    "german": "und der die das für von in im mit zur zum des den ein eine ist nicht",
    "greek": "και του της των το η στην για με από να",
    "hindi": "और का की के में है से को पर लिए",
    "hungarian": "és a az egy nem hogy vagy is meg",
    "indonesian": "dan yang di untuk dengan dari dalam pada tidak",
    "irish": "agus an na ar le a ag go ní sa",
    "italian": "e di il la per in del della con un una che non è da",
    "lithuanian": "ir su iš į yra kad arba apie dėl",
    "nepali": "र को मा छ हो पनि लागि गर्न छन्",
    "norwegian": "og i av til for på med en et den det er om fra ikke å",
    "persian": "و در از به با برای که را است این",
    "polish": "i w z na do dla nie się jest oraz o",
    "portuguese": "e de do da em para com o a os um uma não no na que",
    "romanian": "și şi de în la pentru cu din a un nu este",
    "russian": "и в на с для по не из к о что",
    "serbian": "и у на за је се са од не i u na za je se sa od ne",
    "spanish": "y de la el en para con los las del un una que por no es",
    "swedish": "och i av till för på med en ett den det är om från inte att",
    "tamil": "மற்றும் ஒரு இந்த என்று அல்லது உள்ள இல்லை",
    "turkish": "ve bir için ile bu veya olarak üzerine değil",
    "yiddish": "און פון די דער אין איז מיט צו ניט",
}
_LEAST_SHARE_OF_TEXTS = 0.1


def language_of(texts: Sequence[str]) -> str | None:
    """Return the language of most texts, or None if their common words do not single one out.

    Example:
        >>> language_of(["Kivikauden asutus ja elinkeinot", "Turun linna", "Keramiikka sekä korut"])
        'finnish'
    """
    languages_with = defaultdict(list)
    for language in sorted(_COMMON_WORDS.keys() & languages()):
        for word in words_of(_COMMON_WORDS[language]):
            languages_with[word].append(language)
    # A text has one vote for each language that fits it best. Counting words instead would favour
    # a minority of English texts over a language that has endings in place of prepositions.
    votes = Counter[str]()
    for text in texts:
        common = sorted(languages_with.keys() & _in_main_script(words_of(text)))
        fits = Counter(language for word in common for language in languages_with[word])
        best = max(fits.values(), default=0)
        votes.update(language for language in fits if fits[language] == best)
    needed = max([_LEAST_SHARE_OF_TEXTS * len(texts), *votes.values()])
    leading = [language for language in votes if votes[language] >= needed]
    return leading[0] if len(leading) == 1 else None


def _in_main_script(words: list[str]) -> list[str]:
    """Return the words in the script of at least half of them.

    Stray Latin letters in a Japanese text, such as a, e and o, would pass for Portuguese.
    """
    lettered = [word for word in words if word[0].isalpha()]
    scripts = [unicodedata.name(word[0], "").partition(" ")[0] for word in lettered]
    counts = Counter(scripts)
    pairs = zip(lettered, scripts, strict=True)
    return [word for word, script in pairs if 2 * counts[script] >= len(lettered)]
