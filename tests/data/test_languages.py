"""Words in any script, and scripts without spaces."""

# ruff: noqa: RUF001

import numpy as np
import pytest
from helpers import tiny_config

from imdb_lab import load_run, run_sweep
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import Settings
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.sources import Sources
from imdb_lab.data.text.tokenizer import Tokenizer, suited_tokens
from imdb_lab.data.text.vocabulary import Vocabulary
from imdb_lab.store.identity import RunSpec
from imdb_lab.training.word_vectors import _as_words

SENTENCES = {
    "Hindi": "कहानी बिल्कुल अच्छी नहीं",
    "Tamil": "படம் மிகவும் நன்றாக இருந்தது",
    "Bengali": "ছবিটি খুব ভালো ছিল",
    "Arabic with vowels": "فِيلْم جَمِيل جِدًّا",
    "Persian": "فیلم\u200cها را نمی\u200cپسندم",
    "Hebrew": "סֵרֶט טוֹב מְאוֹד",
    "Thai with spaces": "หนัง เรื่องนี้ ดี",
}


def table(path, good, bad, filler, joiner=""):
    random = np.random.RandomState(0)
    rows = [
        f"{joiner.join(random.permutation([*random.choice(filler, 8), cue]))},{label}"
        for label, cue in [("neg", bad), ("pos", good)] * 100
    ]
    path.write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    return str(path)


def spec_of(values):
    settings = Settings.from_flat(values)
    return RunSpec(settings, 0, Sources().open_for(settings))


@pytest.mark.parametrize("language", SENTENCES)
def test_a_word_stays_one_word(language, tmp_path):
    words = SENTENCES[language].split()
    source = table(tmp_path / "reviews.csv", *words[:2], words, " ")
    for kind in ("tfidf", "mlp"):
        spec = spec_of({"data.source": source, "model.kind": kind})
        assert Tokenizer.of(spec.settings, spec.data)(SENTENCES[language]) == words


def test_only_runs_whose_tokens_change_get_new_ids(tmp_path):
    def has_new_id(filler, kind):
        source = table(tmp_path / "reviews.csv", "good", "bad", filler, " ")
        spec = spec_of({"data.source": source, "model.kind": kind})
        as_released = spec.data.model_copy(update={"whole_words": ()})
        return spec.run_id != RunSpec(spec.settings, 0, as_released).run_id

    hindi, german = SENTENCES["Hindi"].split(), ["schön", "größer"]
    assert has_new_id(hindi, "tfidf")
    assert not any([has_new_id(hindi, "mlp"), has_new_id(german, "tfidf")])


def test_a_model_stored_with_cut_words_keeps_cutting_them(tmp_path):
    source = table(tmp_path / "reviews.csv", "good", "bad", SENTENCES["Hindi"].split(), " ")
    spec = spec_of({"data.source": source, "model.kind": "tfidf"})
    as_released = spec.data.model_copy(update={"whole_words": ()})
    assert Tokenizer.of(spec.settings, as_released)("कहानी") == ["कह", "ा", "न", "ी"]


@pytest.mark.parametrize("kind", ["tfidf", "mlp"])
def test_text_without_spaces_is_read_by_characters(kind, tmp_path, inline):
    source = table(
        tmp_path / "reviews.csv", "好", "差", list("这部电影的故事演员音乐结局很是我看了")
    )
    config = tiny_config({"data.source": source, "model.kind": kind, "train.epochs": 8}, seeds=1)
    result = run_sweep(config | {"sweep": {"data.tokens": ["auto", "words"]}}, out=tmp_path)
    by_default, as_words = result.summary["test_accuracy_mean"]
    assert by_default > 0.95 and as_words < 0.75
    predictions = load_run(result.folder).predict(["电影很好", "电影很差"])
    assert [prediction.label for prediction in predictions] == ["pos", "neg"]


@pytest.mark.parametrize(
    ("texts", "tokens"),
    [
        (["とてもいい映画でした"], list("とてもいい映画でした")),
        (
            ["หนังดีมาก สนุกมาก"],
            ["ห", "นั", "ง", "ดี", "ม", "า", "ก", "▁", "ส", "นุ", "ก", "ม", "า", "ก"],
        ),
        (["我的iPhone很好用", "A fine phone, really"], ["我", "的", "iphone", "很", "好", "用"]),
        (["ACGT", "GATTACA"], list("acgt")),
        (["这部 电影 很 好看"], ["这部", "电影", "很", "好看"]),
        (["정말 재미있는 영화"], ["정말", "재미있는", "영화"]),
        (["Seen in 東京都", *["A fine film, really"] * 40], ["seen", "in", "東京都"]),
    ],
)
def test_tokens_suit_the_script(texts, tokens):
    data = CorpusInfo(
        source="own", title="", classes=(), fingerprint="", auto_tokens=suited_tokens(texts)
    )
    assert Tokenizer.of(Settings(), data)(texts[0]) == tokens
    for value in ("words", "characters"):
        chosen = Settings.from_flat({"data.tokens": value})
        is_same = Tokenizer.of(chosen, data)(texts[0]) == tokens
        assert (RunSpec(Settings(), 0, data).run_id == RunSpec(chosen, 0, data).run_id) == is_same


@pytest.mark.parametrize(
    ("code", "tokens"),
    [
        ("text.replace('，', ' ')", [*"电影好看▁演员不错"]),
        ("' '.join(re.findall(r'\\w\\w', text))", ["电影", "好看", "演员", "不错"]),
    ],
)
def test_a_function_that_only_cleans_the_text_leaves_it_to_characters(tmp_path, code, tokens):
    (tmp_path / "prep.py").write_text(f"import re\ndef prep(text): return {code}", "utf-8")
    (variant,) = load_experiment({"data.preprocess": f"{tmp_path}/prep.py:prep"}).variants
    data = CorpusInfo(source="own", title="", classes=(), fingerprint="", auto_tokens="characters")
    assert Tokenizer.of(variant.settings, data)("电影好看，演员不错") == tokens


def test_word2vec_is_given_all_of_a_very_long_text():
    sentences = _as_words([np.full(25_001, 4), np.array([5])], Vocabulary(["a", "b"]))
    assert [len(sentence) for sentence in sentences] == [10_000, 10_000, 5001, 1]
