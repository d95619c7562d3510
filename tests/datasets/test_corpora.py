"""pip is real here, and its only source is a folder of the test's own."""

import zipfile

import pytest

from retally import load, paths
from retally.datasets import catalogue, corpora, inventory
from retally.errors import InputError

WHEEL = "tinycorpus-1.0-py3-none-any.whl"
MEMBERS = {
    "tinycorpus-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tinycorpus\nVersion: 1.0\n",
    "tinycorpus-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any\n",
    "data/tech/1.txt": "a chip",
    "data/sport/1.txt": b"a \xa35 ticket",
    "train.tab": "Category\tText\nd\tstring\nclass\t\n\nearn\tnet profit\nacq\tmerger\n",
    "test.tab": "Category\tText\nd\tstring\nclass\t\n\nearn\tloss\n",
}


@pytest.fixture
def source(tmp_path, monkeypatch):
    source = tmp_path / "index" / WHEEL
    source.parent.mkdir()
    with zipfile.ZipFile(source, "w") as wheel:
        for name, content in MEMBERS.items():
            wheel.writestr(name, content)
    shared = f"""kind = "corpus"\ntitle = "Tiny"\nlicence = "CC0"\nrows = 3\ntarget = "topic"
        requirement = "tinycorpus==1.0"\narchive = "{WHEEL}"\nsha256 = "{paths.sha256(source)}"\n"""
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "catalogue.toml").write_text(
        f'[news]\n{shared}folder = "data/"\n[wire]\n{shared}train = "train.tab"\ntest = "test.tab"'
    )
    monkeypatch.setenv(paths.ROOT_VARIABLE, str(tmp_path))
    monkeypatch.setenv(corpora.CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", source.parent.as_uri())
    return source


def test_a_corpus_is_fetched_once_and_then_read_offline(source):
    assert inventory.listing().count("not fetched") == 2
    assert [line.split(":")[0] for line in inventory.fetch()] == ["news", "wire"]
    source.unlink()
    news, wire = load("news"), load("wire")
    assert (news.X[1], news.y.tolist(), news.is_test) == ("a chip", ["sport", "tech"], None)
    assert wire.X.tolist() == ["net profit", "merger", "loss"]
    assert wire.is_test.tolist() == [False, False, True]
    assert inventory.listing().count("cached") == 2


def test_a_strict_pip_configuration_does_not_block_the_download(source, tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text("[global]\nrequire-virtualenv=true\nrequire-hashes=true\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    assert len(load("wire")) == 3


def test_offline_the_message_says_what_to_do(source):
    source.unlink()
    with pytest.raises(InputError, match="retally data --fetch news") as caught:
        load("news")
    assert "\n" not in str(caught.value)


def test_a_truncated_copy_in_the_cache_is_replaced(source, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / WHEEL).write_bytes(source.read_bytes()[:200])
    assert len(load("wire")) == 3


def test_an_altered_download_is_discarded(source, tmp_path):
    with zipfile.ZipFile(source, "a") as wheel:
        wheel.writestr("data/tech/2.txt", "planted")
    with pytest.raises(InputError, match="does not match its checksum"):
        load("news")
    assert not list((tmp_path / "cache").iterdir())


def test_a_cache_that_cannot_be_written(source, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="Set RETALLY_CACHE"):
        load("news")


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'bbc'"):
        list(inventory.fetch(["bbcc"]))


def test_the_listing_and_the_manual_name_every_data_set_with_its_licence():
    lines = inventory.listing().splitlines()[1:]
    manual = (paths.shipped() / "docs" / "data.md").read_text(encoding="utf-8").splitlines()
    for line, (name, entry) in zip(lines, catalogue().items(), strict=True):
        assert line.startswith(name) and line.endswith(entry["licence"])
        assert any(f"`{name}`" in row and entry["licence"] in row for row in manual)


@pytest.mark.parametrize("name", ["bbc", "20ng", "r8", "r52"])
def test_the_real_corpora_have_their_recorded_size(name):
    if not corpora.is_cached(catalogue()[name]):
        pytest.skip("run `retally data --fetch` first")
    assert len(load(name)) == catalogue()[name]["rows"]
