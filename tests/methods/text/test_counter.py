import pickle
import sys
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

from retally.methods.text import TermCounter, scanning

seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def terms_of(text):
    counter = TermCounter()
    counts = counter.fit_transform([text]).toarray()[0]
    return dict(zip(counter.get_feature_names_out(), counts, strict=True))


def assert_as_count_vectorizer(counter, train, test=()):
    peer = CountVectorizer()
    ours, theirs = counter.fit_transform(train), peer.fit_transform(train)
    assert counter.vocabulary_ == peer.vocabulary_
    assert (ours != theirs).nnz == 0
    assert ours.has_canonical_format
    assert (counter.transform([*test, ""]) != peer.transform([*test, ""])).nnz == 0


@seeded
@given(*[st.lists(st.text(" .'_aAbΣσİıßé\u0301中𐐀\0\n7") | st.text(), max_size=6)] * 2)
def test_scikit_learn_tokens_give_its_counts(train, test):
    assert_as_count_vectorizer(TermCounter("scikit-learn"), [*train, "ab"], test)


def test_every_assigned_character_is_read_as_scikit_learn_does():
    characters = (chr(point) for point in range(sys.maxunicode + 1))
    documents = [f"x{c}y {c}" for c in characters if unicodedata.category(c) not in ("Cn", "Co")]
    assert_as_count_vectorizer(TermCounter("scikit-learn"), documents)


@seeded
@given(st.lists(st.text(st.characters(codec="ascii")), max_size=6))
def test_the_default_equals_scikit_learn_on_ascii(documents):
    assert_as_count_vectorizer(TermCounter(), [*documents, "ab"])


def test_terms_that_differ_in_one_place_get_their_own_columns():
    words = ["a" * n + "b" + "a" * m for n in range(42) for m in range(42)]
    words += ["a" * n for n in range(2, 90)]
    assert_as_count_vectorizer(TermCounter(), [" ".join(words), " ".join(words[::-1])], words)


def test_terms_in_one_crowded_run_of_slots_stay_apart():
    words = [f"{'x' * 16}{middle}{'y' * 8}" for middle in range(1000, 1063)]
    letters, bounds = scanning.split(np.frombuffer(" ".join([*words, *words, ""]).encode(), "u1"))
    table = np.zeros(64, np.uint32), np.zeros((64, 4), np.uint64), np.zeros(4000, np.uint8)
    ids, n_terms, _ = scanning.number(letters, bounds, *table, 0, 0, True)
    assert n_terms == 63
    assert ids.tolist() == [*range(1, 64)] * 2


def test_a_corpus_of_many_batches_and_one_huge_document():
    words = np.random.default_rng(1).zipf(1.1, (2000, 40))
    documents = [" ".join(f"w{word}" for word in row) for row in words]
    assert_as_count_vectorizer(TermCounter(), [*documents, " ".join(documents)], documents[:50])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Crème BRÛLÉE à volonté", "crème brûlée à volonté"),
        ("Я люблю ЁЛКИ и йод", "я люблю ёлки и йод"),
        ("मुझे हिन्दी पसंद है। ज़रूर", "मुझे हिन्दी पसंद है ज़रूर"),
        ("ΟΔΟΣ οδος", "οδος οδος"),
        ("İstanbul istanbul", "istanbul istanbul"),
        ("한국어 물", "한국어 물"),
        ("Tiếng Việt", "tiếng việt"),
        ("شُكْرًا، שָׁלוֹם", "شُكْرًا שָׁלוֹם"),
        ("\ufeffco\u00adoperate ﬁne ＡＢＣ", "cooperate fine abc"),
        ("one\u200btwo ab≠cd ❤\ufe0f \ud800", "one two ab cd"),
        ("北京大学，好", "北 京 大 学 北京 京大 大学 好"),
        ("新iPhoneがガス", "新 iphone が ガ ス がガ ガス"),
        ("ｶﾞｽ", "ガ ス ガス"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_scripts(text, words, form):
    expected = Counter(unicodedata.normalize("NFC", words).split())
    assert terms_of(unicodedata.normalize(form, text)) == expected


def test_documents_do_not_run_into_each_other():
    counter = TermCounter().fit(["ab", "cd", "北", "京", "\u0301ef"])
    assert list(counter.vocabulary_) == ["ab", "cd", "ef", "京", "北"]


def test_any_sequence_of_texts_and_a_pickle_give_the_same_counts():
    texts = ["naïve bayes", "", "bayes rule"]
    counter = pickle.loads(pickle.dumps(TermCounter().fit(texts)))
    for given_as in (pd.Series(texts, index=[9, 4, 7]), np.array(texts), iter(texts)):
        assert counter.transform(given_as).toarray().tolist() == [[1, 1, 0], [0, 0, 0], [1, 0, 1]]
    assert counter.transform([]).shape == (0, 3)


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ("one text", "got one str"),
        (pd.DataFrame({"text": ["ab"]}), "got one DataFrame"),
        ({"name": "its text"}, "got one dict"),
        (pd.Series(["ab", None]), "Document 1 is nan"),
        ([b"ab"], "Document 0 is b'ab'"),
        (["", "? a"], "vocabulary is empty"),
        ([], "vocabulary is empty"),
    ],
)
def test_bad_documents_are_named(documents, message):
    with pytest.raises(ValueError, match=message):
        TermCounter().fit(documents)


def test_bad_settings_and_use_before_fitting():
    with pytest.raises(ValueError, match="tokens must be"):
        TermCounter("words").fit(["ab"])
    with pytest.raises(NotFittedError):
        TermCounter().transform(["ab"])
