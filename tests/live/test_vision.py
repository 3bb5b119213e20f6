import pytest

from tests.support.documents import picture

pytestmark = pytest.mark.live


def test_a_real_model_sees_an_image(local, vision_model):
    model = {"api_name": vision_model, "accepts": ["image"]}
    local.configure(providers={"acme": {"protocol": "local", "models": {"small": model}}})
    local.write("a.png", picture(size=(256, 256), colour="blue"))
    words = ("-f", "a.png", "--temperature", 0, "--max-tokens", 40, "--registry", local.registry)
    result = local.json("dispatch", "What color is this image?", *words)
    assert "blue" in result["answer"].lower()
