from retally.methods.text.splicing import spliced


def test_halves_are_whole_words_from_documents_of_one_class():
    texts, classes = spliced(["first-a1 a2", "first-b1 b2", "first-a3 a4"], list("aba"), 200, 1)
    assert len(texts) == 200
    expected = {(f"first-a{i} a{j}", "a") for i in (1, 3) for j in (2, 4)} | {("first-b1 b2", "b")}
    assert set(zip(texts, classes, strict=True)) == expected
