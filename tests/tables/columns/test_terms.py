import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from kinlearn.tables.columns import terms as module
from kinlearn.tables.columns.terms import RUNS, WORDS, Terms, is_prose


def words_of(text):
    words = re.findall(r"[a-z0-9é]+|\S", text)
    return Counter([*words, *pairwise(words)])


def runs_of(text):
    padded = f" {text} "
    return Counter(padded[at : at + n] for n in (3, 4) for at in range(len(padded) - n + 1))


def literal_products(queries, texts, terms_of):
    """TF-IDF by its definition. A term that training never saw is as rare as any can be."""
    n_texts = Counter(term for text in texts for term in terms_of(text))

    def vector(text):
        values = {
            term: (1 + np.log(count)) * (1 + np.log((1 + len(texts)) / (1 + (n_texts[term] or 1))))
            for term, count in terms_of(text).items()
        }
        length = np.linalg.norm(list(values.values()))
        return [values[term] / length if term in values else 0 for term in n_texts]

    return np.array(list(map(vector, queries))) @ np.array(list(map(vector, texts))).T


@pytest.mark.parametrize("at_once", [7, 100_000])
@pytest.mark.parametrize(("kind", "terms_of"), [(WORDS, words_of), (RUNS, runs_of)])
def test_the_matrix_is_tf_idf(kind, terms_of, at_once, monkeypatch):
    monkeypatch.setattr(module, "_CHARACTERS_AT_ONCE", at_once)
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abé1  !猫"), n)).strip() for n in [*range(20), *range(20)]]
    terms, matrix = Terms.learn(texts[:20])
    own = terms.kind_of_each == kind
    found = terms.matrix(texts)[:, own] @ matrix[:, own].T
    expected = literal_products(texts, texts[:20], terms_of)
    np.testing.assert_allclose(found.toarray(), expected, atol=1e-6)


def test_a_vowel_sign_does_not_split_a_word():
    terms, _ = Terms.learn(["किताब", "पानी"])
    assert np.sum(terms.kind_of_each == WORDS) == 2


def test_only_the_commonest_terms_are_kept(monkeypatch):
    monkeypatch.setattr(module, "_MOST_TERMS", 1)
    terms, matrix = Terms.learn(["red fox", "red hen", "a red ant", "owl"])
    assert len(terms) == 2
    assert matrix.count_nonzero(axis=1).tolist() == [2, 2, 2, 0]


def test_prose_is_told_from_sequences():
    assert is_prose(["where is my card", "", "thanks a lot"])
    assert is_prose(["我的卡在哪里", "ขอบคุณมาก"])
    assert not is_prose(["ACGT", "CC(=O)O", "Иванов"])


@pytest.mark.parametrize("length", [None, 300])
def test_long_prose_has_only_words_even_if_every_text_has_one_length(length):
    numbers = np.random.default_rng(0).integers(1000, size=(20, 100))
    texts = [" ".join(f"w{number}" for number in row)[:length] for row in numbers]
    terms, matrix = Terms.learn(texts)
    assert terms.kinds == (WORDS,)
    assert matrix.nnz < 2 * numbers.size
