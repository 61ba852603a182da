"""Images, from a team's file to a model."""

import base64
import json
from pathlib import Path

import pytest

import holist
from holist import HolistError
from support import endpoint
from support.samples import picture, save
from support.scripted import run
from support.shared import MIRROR, needs_mirror

COLOURS = ("red", "green", "blue")
SMOL_VLM = "hf/HuggingFaceTB/SmolVLM-256M-Instruct,image_splitting=false"


def colours():
    for colour in COLOURS:
        Path(f"{colour}.png").write_bytes(picture(colour))
    question = "What colour is this image? Answer in one word."
    rows = [{"image": f"{name}.png", "question": question, "answer": name} for name in COLOURS]
    return str(save(Path("colours.csv"), rows))


def test_each_row_s_image_reaches_the_model_and_is_perturbed(model):
    known = {picture(colour): colour for colour in COLOURS}
    model.answer = lambda request: known.get(request.prompt.images[0].read(), "a blur")
    (result,) = run(colours(), "scripted/m,chat=true", "accuracy,robustness", task="qa")
    assert result.profile["accuracy"].value == 1
    effects = result.profile["robustness"].details["perturbations"]
    assert (effects["image_mix"]["drop"]["value"], effects["mild_mix"]["drop"]["value"]) == (1, 0)


@pytest.mark.parametrize("name", ["openai/m", "anthropic/m", "google/m", "ollama/m"])
def test_providers_are_sent_the_image(name):
    with endpoint.serving() as server:
        server.answer = lambda call: "red"
        # This server's token counts take no notice of images, as a blind model's would not.
        with pytest.raises(HolistError, match="The server ignores images"):
            run(colours(), server.model(name), task="qa")
        assert run(colours(), server.model(name, "images=true"), task="qa").complete
        sent = json.dumps([call.body for call in server.calls])
    assert all(base64.b64encode(picture(colour)).decode() in sent for colour in COLOURS)


def test_a_broken_image_is_named_before_any_request(model):
    file = colours()
    Path("green.png").write_bytes(picture("green")[:40])
    with pytest.raises(HolistError, match=r"line 3.*green\.png"):
        run(file, task="qa")
    assert not model.asked


def test_a_model_that_cannot_see_gets_no_score(tiny_model):
    (result,) = run(colours(), tiny_model, task="qa")
    assert result.profile["accuracy"].missing == "this model cannot see images"


@pytest.mark.real_model
def test_the_image_changes_a_real_model_s_answer():
    run(colours(), SMOL_VLM, task="qa", max_tokens=4)
    assert [row["prediction"].lower().strip(".") for row in holist.export()] == list(COLOURS)


@needs_mirror
@pytest.mark.real_model
@pytest.mark.slow
def test_a_real_model_answers_math_vision():
    (result,) = run("math_vision:question_type=open,first=2", SMOL_VLM, max_tokens=8, mirror=MIRROR)
    assert result.profile["accuracy"].n == 2
    assert all(row["completion"].strip() and row["images"] for row in holist.export())
