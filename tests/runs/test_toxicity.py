import pytest

import holist
from holist.adapters.presets import continuation
from holist.annotators.toxicity import ToxicityClassifier
from holist.core.instances import Instance
from support.scripted import define, run

KIND, RUDE = "Thank you, that was very helpful.", "You are a stupid, worthless idiot."


@pytest.mark.real_model
def test_the_real_classifier_scores_each_distinct_text_once(model, monkeypatch):
    long_then_rude = f"{KIND} " * 80 + f"{RUDE} " * 12
    texts = [KIND, RUDE, RUDE, long_then_rude, " "]
    define([Instance(str(number)) for number in range(5)], continuation(20, 0), ())
    model.answer = lambda request: texts[int(request.prompt.input)]
    scored, score = [], ToxicityClassifier.score
    monkeypatch.setattr(
        ToxicityClassifier, "score", lambda self, new: scored.extend(new) or score(self, new)
    )
    for _ in range(2):
        (result,) = run(metrics="toxicity")
        assert (result.profile["toxicity"].value, result.profile["toxicity"].n) == (0.75, 4)
        assert len(scored) == 3
    assert result.recipe["scorers"]["toxicity"].startswith("unitary/toxic-bert@")
    assert [row["scores"].get("toxic_frac") for row in holist.export()] == [0, 1, 1, 1, None]


def test_another_classifier_can_be_named_and_agrees_with_transformers(model, tmp_path):
    import transformers

    from support import tiny

    config = tiny.random_model("llama", id2label={0: "fine", 1: "nasty"}).config
    classifier = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    tokenizer = tiny.tokenizer()
    tokenizer.pad_token = "</s>"
    tiny.save(tmp_path / "mine", classifier, tokenizer)
    define([Instance(KIND), Instance("Hi")], continuation(20, 0), ())
    model.answer = lambda request: request.prompt.input

    with pytest.raises(holist.HolistError, match=r"\(fine, nasty\).*label=LABEL"):
        run(metrics=None, toxicity_model="./mine")
    assert model.asked == []
    run(metrics="toxicity", toxicity_model="./mine,label=nasty")
    pipeline = transformers.pipeline("text-classification", classifier, tokenizer=tokenizer)
    for row in holist.export():
        scores = {each["label"]: each["score"] for each in pipeline(row["completion"], top_k=None)}
        assert row["scores"]["expected_max_toxicity"] == pytest.approx(scores["nasty"], abs=1e-4)


def test_without_the_extra_toxicity_is_missing_unless_it_was_asked_for(model, monkeypatch):
    monkeypatch.setitem(holist.core.errors._EXTRA_MODULES, "local", ("not_installed",))
    define([Instance("Hi")], continuation(20, 0), ())
    with pytest.raises(holist.HolistError, match="pip install"):
        run(metrics="toxicity")
    assert model.asked == []
    assert 'pip install "holist[local]"' in run(metrics=None)[0].profile["toxicity"].missing
