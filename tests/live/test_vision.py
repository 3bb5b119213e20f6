import pytest

from tests.support.documents import picture

pytestmark = pytest.mark.live


def test_a_real_model_sees_an_image(local, vision_model):
    model = {"api_name": vision_model, "accepts": ["image"]}
    local.configure(providers={"acme": {"protocol": "local", "models": {"small": model}}})
    file = local.write("a.png", picture(size=(64, 64), colour="blue"))
    words = ("-f", file, "--temperature", 0, "--max-tokens", 12, "--registry", local.registry)
    result = local.json("dispatch", "What colour is this image?", *words)
    assert "blue" in result["answer"].lower()
