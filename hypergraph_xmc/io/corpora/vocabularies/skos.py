"""SKOS as Turtle, N-Triples or RDF/XML. None of their parsers follows a link out of the file."""

import logging
from collections import defaultdict
from typing import Any, Self
from xml.sax import SAXParseException

from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax

from hypergraph_xmc.data.vocabulary import subtags
from hypergraph_xmc.io.corpora.vocabularies.entries import Entry, Term
from hypergraph_xmc.io.tables.source import FileError, Source

_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
_ISO = Namespace("http://purl.org/iso25964/skos-thes#")
# Things of these kinds, and the values of these properties, may have a prefLabel too.
_OTHER_KINDS = (
    *(SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection),
    *(_ISO.ConceptGroup, _ISO.ThesaurusArray, _XL.Label, OWL.Ontology, RDF.Property),
    *(OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty),
)
_OTHER_VALUES = (
    *(RDF.type, SKOS.inScheme, SKOS.topConceptOf),
    *(DCTERMS.creator, DCTERMS.contributor, DCTERMS.publisher, DCTERMS.license),
)
# Relative URIs are resolved against this, and not against the place where the file happens to be.
_BASE = "file:///vocabulary/"

# Rdflib logs a traceback for each odd date or URI, which says nothing about names or parents.
logging.getLogger("rdflib").addHandler(logging.NullHandler())


class _Statements(Graph):
    """A sink for triples, keyed by predicate and subject, without a full store's indices."""

    def __init__(self) -> None:
        super().__init__()
        self.by: dict[Any, dict[Any, list[Any]]] = defaultdict(dict)

    def add(self, triple: Any) -> Self:
        subject, predicate, value = triple
        self.by[predicate].setdefault(subject, []).append(value)
        return self

    def terms(self, concept: URIRef, *kinds: str) -> list[Term]:
        """Return a concept's labels, plain or SKOS-XL, sorted to be the same in any syntax."""
        values: list[Any] = []
        for kind in kinds:
            values += self.by[SKOS[kind]].get(concept, ())
            for label in self.by[_XL[kind]].get(concept, ()):
                values += self.by[_XL.literalForm].get(label, ())
        return _terms(values)

    def links(self, forward: URIRef, backward: URIRef) -> dict[Any, list[str]]:
        """Return the ids that each subject points to, by a property or by its inverse."""
        found = defaultdict(set, {key: set(values) for key, values in self.by[forward].items()})
        for subject, values in self.by[backward].items():
            for value in values:
                found[value].add(subject)
        return {
            key: sorted(_id(value) for value in values if isinstance(value, URIRef))
            for key, values in found.items()
        }

    def instances(self, *kinds: URIRef) -> set[Any]:
        """Return the subjects that are of these classes, or of any class below them."""
        classes, above = set(kinds), self.by[RDFS.subClassOf]
        while below := {kind for kind in above.keys() - classes if classes & {*above[kind]}}:
            classes |= below
        return {key for key, types in self.by[RDF.type].items() if not classes.isdisjoint(types)}


def read_skos(source: Source, *, is_xml: bool) -> list[Entry]:
    """Return the concepts, in the order of their URIs."""
    statements = _parsed(source, is_xml)
    parents = statements.links(SKOS.broader, SKOS.narrower)
    successors = statements.links(DCTERMS.isReplacedBy, DCTERMS.replaces)
    retired = {
        subject
        for subject, flags in statements.by[OWL.deprecated].items()
        if any(flag.strip().lower() in ("true", "1") for flag in flags)
    }
    if not (concepts := _concepts(statements, retired)):
        raise source.error("has no skos:Concept. Export the vocabulary as SKOS.")
    return [
        Entry(
            _id(concept),
            names=_names(statements, concept),
            synonyms=statements.terms(concept, "altLabel", "hiddenLabel"),
            parents=parents.get(concept, []),
            notation=min(map(str, statements.by[SKOS.notation].get(concept, ())), default=""),
            is_retired=concept in retired,
            successors=tuple(successors.get(concept, ())),
        )
        for concept in concepts
    ]


def _terms(values: list[Any]) -> list[Term]:
    literals = (value for value in values if isinstance(value, Literal))
    return sorted(Term(text.language or "", " ".join(text.split())) for text in literals)


def _names(statements: _Statements, concept: URIRef) -> list[Term]:
    """Return the prefLabels, and the rdfs:labels in the languages that have none."""
    names = statements.terms(concept, "prefLabel")
    plain = _terms(statements.by[RDFS.label].get(concept, []))
    named = {"", *(subtags(term.tag)[0] for term in names)} if names and plain else set()
    return names + [term for term in plain if subtags(term.tag)[0] not in named]


def _parsed(source: Source, is_xml: bool) -> _Statements:
    statements = _Statements()
    problem = f"is not valid {'RDF/XML' if is_xml else 'Turtle or N-Triples'}"
    try:
        # XML declares its own encoding.
        with source.binary() if is_xml else source.text() as stream:
            content = stream.read()
        statements.parse(data=content, format="xml" if is_xml else "turtle", publicID=_BASE)
    except BadSyntax as error:
        raise source.error(f"{problem}: {error._why}.", error.lines + 1) from error
    except SAXParseException as error:
        raise source.error(f"{problem}: {error.getMessage()}.", error.getLineNumber()) from error
    except (FileError, MemoryError):
        raise
    except Exception as error:
        raise source.error(f"{problem} ({error}).") from error
    return statements


def _concepts(statements: _Statements, retired: set[Any]) -> list[URIRef]:
    """Return the declared concepts, and what is described like one and is not something else."""
    by = statements.by
    related = by[RDFS.label].keys() & {*by[SKOS.broader], *by[SKOS.narrower], *by[SKOS.inScheme]}
    described = {*by[SKOS.prefLabel], *by[_XL.prefLabel], *related, *retired}
    others = statements.instances(*_OTHER_KINDS).union(by[SKOS.hasTopConcept], by[SKOS.member])
    others.update(*(values for link in _OTHER_VALUES for values in by[link].values()))
    concepts = statements.instances(SKOS.Concept) | (described - others)
    return sorted((concept for concept in concepts if isinstance(concept, URIRef)), key=str)


def _id(concept: URIRef) -> str:
    return str(concept).removeprefix(_BASE)
