"""What the words around a table's numbers say: measures, summaries, methods and data sets."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal

from retally.paths import catalogue
from retally.readers.grid import caseless, tidy

Kind = Literal["data sets", "methods", "settings", "unknown"]


def _words(choices: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{choices})(?![a-z])")


# The first that fits decides, as a balanced accuracy and an accuracy's spread are no accuracies.
_MEASURES = {
    "other": _words(
        r"std|stdev|sd|se|stderr|deviation|variance|ci|ranks?|p[ -]?values?|auc|auroc|roc|mcc|kappa"
        r"|loss|time|runtime|seconds|param(?:eter)?s|[gm]?flops|g-?mean|bal(?:anced|\.)?[ _]?acc\w*"
        r"|bacc|(?:macro|micro|weighted)[ _.-]*(?:avg\.? )?(?:f1?|prec\w*|rec\w*)"
        r"|(?:f1?|precision|recall)(?:.score)?[ _(-]*(?:macro|micro|weighted)"
        r"|gain|improv\w*|δ|delta|diff(?:erence)?|ir|imbalance"
    ),
    "accuracy": re.compile(r"accura\w*|(?<![a-z])acc(?![a-z])"),
    "sensitivity": _words(r"sensitivity|sens?|sn|tpr|recall|rec"),
    "specificity": _words(r"specificity|spec?|sp|tnr"),
    "precision": _words(r"precision|prec?|ppv"),
    "npv": _words(r"npv"),
    "f1": _words(r"f[ _-]?1(?:[ _-]?(?:score|measure))?|f[ _-]?(?:score|measure)"),
}
_SUMMARY = re.compile(
    r"\W*(?:grand |sub|arithmetic |geometric |no\. of |number of )?"
    r"(?:totals?|sum|summe|gesamt|somme|average|avg|ave|mean|median|count|overall|sd|std|rank"
    r"|wins?|ties?|loss(?:es)?|w/[tld]/[tld]|p.values?|gain|improvement|diff(?:erence)?|δ)"
    r"(?:\W+(?:acc|accuracy|error|rank(?:ing)?|all|value|score|dev|ties?|loss(?:es)?|std|sd|gain"
    r"|(?:over|across|vs).*)|\W*\(.*\))*\W*"
)
CAPTION = re.compile(r"\W*tab(?:le|\.) ?[\divx]+\b", re.IGNORECASE)
SIZE = re.compile(
    r"(?:#|n[o_]?\.?|num(?:ber|\.)?)?[ _]?(?:of )?(?:test[ _]?(?:set )?)?"
    r"(?:n|size|rows|instances|inst\.?|samples|examples|cases|records|test)"
)
COUNT = re.compile(r"(?:#|no\.?|number)? ?(?:of )?(?:features|attributes|classes|dimensions?)")
# Accuracies that cannot share test rows or a number of runs with their neighbours.
APART = _words(r"train(?:ing)?|val(?:id|idation)?|dev|cv|mean|avg|best|max|min")
DATA_SET = re.compile(r"(?:data[ _-]?(?:set|base)|data|benchmark)s?(?:[ _]name)?|corpus")
_METHOD = _words(r"(?:method|model|classifier|algorithm|approach|system|variant|learner)(?:e?s)?")
_KNOWN_METHOD = _words(
    r"ours?|proposed|baselines?|svm|svc|k?-?nn|lr|nb|rf|dt|mlp|ann|cnn|lstm|bert|resnet|vgg|[lq]da"
    r"|cart|c4\.5|j48|\w*boost\w*|bagging|bayes|forest|tree|logistic|logreg|et al"
)
_KNOWN_DATA = (
    r"[a-z]?mnist|cifar|svhn|imagenet|imdb|reuters|cora|citeseer|pubmed|adult|australian|breast"
    r"|bupa|liver|diabetes|wisconsin|cleveland|monks?|waveform|thyroid|credit"
    r"|(?:data ?set|ds?) ?\d+"
)


@lru_cache(maxsize=4096)
def plain(label: str) -> str:
    """The form in which two spellings of a label are equal."""
    return caseless(tidy(label).strip("*_†‡ "))


def measure_of(label: str) -> str | None:
    """The measure that a label names: one that the audit checks, 'other', or none."""
    return next((name for name, words in _MEASURES.items() if words.search(plain(label))), None)


def without_measure(label: str) -> str:
    """What is left of 'Pima accuracy (%)' to say whose accuracy it is."""
    if not (measure := measure_of(label)):
        return label
    return " ".join(re.findall(r"[^\W_]+", _MEASURES[measure].sub("", plain(label))))


def is_summary(label: str) -> bool:
    """Whether a row or a column sums up others, and so lies on a finer lattice than they do."""
    return bool(_SUMMARY.fullmatch(plain(label)))


def kind_of(labels: Collection[str], heading: str = "") -> Kind:
    """What the labels along one side of a table stand for, by themselves or by their heading."""
    labels = list(map(plain, labels))
    names = (re.escape(name).replace(r"\-", ".?") for name in catalogue())
    known = _words("|".join([_KNOWN_DATA, *names]))
    methods = sum(bool(_KNOWN_METHOD.search(label)) for label in labels)
    data_sets = sum(bool(known.search(label)) for label in labels)
    if methods > data_sets:
        return "methods"
    if 2 * data_sets > len(labels) or DATA_SET.fullmatch(plain(heading)):
        return "data sets"
    if all(re.fullmatch(r"[\W\d]*|.*=.*|\d+ \w+|yes|no|true|false", label) for label in labels):
        return "settings"
    return "methods" if _METHOD.fullmatch(plain(heading)) else "unknown"
