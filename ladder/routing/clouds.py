"""Where a model is on Azure, Bedrock or Vertex, through the endpoints that speak our protocols."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from ladder.errors import UsageError

# For each cloud, the options that it needs, and how to ask a person for each.
NEEDS = {
    "azure": {"resource": "The Azure resource's name"},
    "bedrock": {"region": "The AWS region, such as us-east-1"},
    "vertex": {
        "project": "The Google Cloud project's id",
        "region": "The location, such as global",
    },
}
_WORKSPACE = "The Claude workspace on Google Cloud"
_AZURE_TOKEN = (
    "az account get-access-token --scope https://cognitiveservices.azure.com/.default "
    "--query accessToken -o tsv"
)
_GOOGLE_TOKEN = "gcloud auth print-access-token"


class Cloud:
    def __init__(
        self,
        name: str,
        given: Mapping[str, str | None],
        key_env: str | None,
        ask: Callable[[str], str] | None,
    ) -> None:
        self._name, self._given, self._key_env, self._ask = name, dict(given), key_env, ask
        allowed = [*NEEDS[name], *["workspace"] * (name == "vertex")]
        if other := next((x for x, value in given.items() if value and x not in allowed), None):
            raise UsageError(
                f"{name} takes no --{other}. It needs --{' and --'.join(NEEDS[name])}."
            )
        for option, question in NEEDS[name].items():
            self._value(option, question)

    def ask_for_models(self) -> str:
        what = "deployments" if self._name == "azure" else "models"
        return self._answer("models", f"The {what}, cheapest first, with commas between them")

    def provider_of(self, model: str) -> tuple[str, dict[str, Any]]:
        """The name and the entry of the provider that serves this model."""
        is_claude, place = "claude" in model, self._given
        if self._name == "azure":
            service = (
                "services.ai.azure.com/anthropic" if is_claude else "openai.azure.com/openai/v1"
            )
            url = f"https://{place['resource']}.{service}"
            key = {"api_key_env": "AZURE_OPENAI_API_KEY", "api_key_command": _AZURE_TOKEN}
        elif self._name == "bedrock":
            path = "/openai/v1" if re.search(r"gpt-(?!oss)|gemma-4", model) else "/v1"
            host = f"bedrock-mantle.{place['region']}.api.aws"
            url = f"https://{host}{'/anthropic' if is_claude else path}"
            key = {"api_key_env": "AWS_BEARER_TOKEN_BEDROCK"}
        else:
            url, key = self._on_vertex(is_claude), {"api_key_command": _GOOGLE_TOKEN}
        entry = {"protocol": "anthropic" if is_claude else "openai", "base_url": url} | key
        entry |= {"api_key_env": self._key_env} if self._key_env else {}
        entry |= {"auth_header": "Authorization"} if is_claude else {}
        suffix = "-claude" if is_claude else "-open" if url.endswith(".aws/v1") else ""
        return self._name + suffix, entry

    def _on_vertex(self, is_claude: bool) -> str:
        project, region = f"v1/projects/{self._given['project']}", self._given["region"]
        if is_claude:
            workspace = self._value("workspace", _WORKSPACE)
            path = f"{project}/locations/global/workspaces/{workspace}/invoke"
            return f"https://claude.googleapis.com/{path}"
        hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
        host = hosts.get(region or "", f"{region}-aiplatform")
        return f"https://{host}.googleapis.com/{project}/locations/{region}/endpoints/openapi"

    def _value(self, option: str, question: str) -> str:
        value = self._given[option] = self._given.get(option) or self._answer(option, question)
        # It becomes part of the address that the key is sent to.
        if not re.fullmatch(r"[A-Za-z0-9][\w-]*", value, re.ASCII):
            raise UsageError(
                f"--{option} should be a name of letters, digits and hyphens, and no URL."
            )
        return value

    def _answer(self, option: str, question: str) -> str:
        if not (answer := self._ask(question).strip() if self._ask else ""):
            raise UsageError(f"{self._name} needs --{option}. {question}.")
        return answer
