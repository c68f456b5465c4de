from kinlearn.tables.spelling import Spellings, case_variants, commonest_spellings


def test_spellings():
    known = Spellings(["Zoë Ann", "+1", "TRUE", "AA", "Aa", "007", "2.5", "0"])
    texts = ["zoe\u0308\u00a0ann", "1.0", "True", "Aa", "aa", "7", "2,50", "-0.0"]
    assert known.places(texts).tolist() == [0, 1, 2, 4, -1, 5, 6, 7]
    assert commonest_spellings(["1", "a", "1.0"], [1, 2, 3]) == {"1.0": 4, "a": 2}


def test_letter_case_is_merged_only_in_ordinary_words():
    texts = ["MALE", "male", "No", "no", "AA", "Aa", "mW", "MW", "a", "A"]
    assert case_variants(texts, [1, 5, 3, 2] + [1] * 6) == {"MALE": "male", "no": "No"}
