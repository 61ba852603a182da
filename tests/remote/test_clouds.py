"""Azure, Bedrock and Vertex, against what their makers' own clients send to the same fake."""

import hashlib
import hmac
import json
import re
import socket
import threading
from pathlib import Path
from urllib.parse import quote

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

import holist
from holist.backends.registry import connect_all
from holist.backends.remote.clouds import azure, bedrock, vertex
from holist.core import errors
from holist.core.errors import UsageError
from holist.options.names import without_credentials
from support.clouds import Cloud, Seen, pem, serving_securely
from support.command import cli
from support.doubling import agent_quiz, doubling
from support.endpoint import Refusal, mostly_right, quiz, rows, serving
from support.scripted import run

HAIKU = "global.anthropic.claude-haiku-4-5-20251001-v1:0"
PROFILE = f"arn:aws:bedrock:us-east-1:123456789012:inference-profile/{HAIKU}"
SECRET = "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    """Should a library look further for credentials than it was told to, it gets nowhere."""
    resolve, strays = socket.getaddrinfo, []

    def only_loopback(host, *rest, **more):
        if host != "127.0.0.1":
            strays.append(host)
            raise socket.gaierror(f"{host} is outside the test")
        return resolve(host, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setenv("no_proxy", "*")
    for kept in (azure._tokens, bedrock._session, vertex._default_credentials):
        kept.cache_clear()
    yield
    assert not strays


@pytest.fixture
def cloud():
    with serving(Cloud()) as server:
        yield server


@pytest.fixture
def set_env(monkeypatch):
    return lambda **values: [monkeypatch.setenv(name, str(v)) for name, v in values.items()]


def ours(cloud, model):
    quiz(2)
    (result,) = run(model=model)
    assert result.profile["accuracy"].value == 0.5
    return cloud.seen[-1]


def alike(mine, theirs, *headers, but=()):
    bodies = [{k: v for k, v in json.loads(e.body).items() if k not in but} for e in (mine, theirs)]
    assert (mine.target, bodies[0]) == (theirs.target, bodies[1])
    assert [mine.headers[name] for name in headers] == [theirs.headers[name] for name in headers]


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("variable", ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"])
def test_azure_with_a_version_is_asked_as_its_own_client_asks(cloud, set_env, variable, api):
    from openai import AzureOpenAI

    set_env(AZURE_OPENAI_ENDPOINT=f"{cloud.url}/", OPENAI_API_VERSION="2025-04-01-preview")
    set_env(**{variable: "azure-secret"})
    mine = ours(cloud, f"azure/prod,api={api}")
    with AzureOpenAI() as client:
        route = client.chat.completions if api == "chat" else client.responses
        route.create(**json.loads(mine.body))
    alike(mine, cloud.seen[-1], "api-key" if "KEY" in variable else "authorization")


@pytest.mark.parametrize(
    ("pasted", "target"),
    [
        ("", "/openai/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        ("/openai/v1/responses?api-version=preview", "/openai/v1/chat/completions"),
        ("/openai/deployments/prod/chat/completions?api-version=2024-10-21", None),
        ("/openai/responses?api-version=2024-10-21", None),
        (",api_version=2024-10-21", None),
    ],
)
def test_an_address_pasted_from_azures_portal_works(cloud, set_env, pasted, target):
    set_env(AZURE_OPENAI_API_KEY="azure-secret")
    model = f"azure/prod,base_url={cloud.url}{pasted}"
    dated = "/openai/deployments/prod/chat/completions?api-version=2024-10-21"
    assert ours(cloud, model).target == (target or dated)
    assert without_credentials(model) == model


def test_azure_takes_tools_by_responses(cloud, set_env):
    set_env(AZURE_OPENAI_API_KEY="azure-secret")
    agent_quiz()
    cloud.answer = doubling
    assert run(model=cloud.model("azure/prod"))[0].profile["accuracy"].value == 1
    assert {each.target for each in cloud.seen} == {"/openai/v1/responses"}


def sigv4(seen, secret, method="POST"):
    """From AWS's description of the algorithm, and what the server received."""
    claim = re.search(r"Credential=\w+/(\S+), SignedHeaders=(\S+),", seen.headers["authorization"])
    scope, names = claim.groups()
    headers = "".join(f"{name}:{seen.headers[name]}\n" for name in names.split(";"))
    parts = [method, quote(seen.target), "", headers, names, hashlib.sha256(seen.body).hexdigest()]
    hashed = hashlib.sha256("\n".join(parts).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    text = "\n".join(["AWS4-HMAC-SHA256", seen.headers["x-amz-date"], scope, hashed])
    for each in (*scope.split("/"), text):
        key = hmac.digest(key, each.encode(), "sha256")
    return key.hex()


def test_the_check_of_signatures_gives_awss_own_vector():
    """`get-vanilla`, in AWS's test suite for Signature Version 4."""
    claim = "Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, SignedHeaders="
    headers = {"host": "example.amazonaws.com", "x-amz-date": "20150830T123600Z"}
    seen = Seen("/", headers | {"authorization": f"{claim}host;x-amz-date,"}, b"")
    expected = "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"
    assert sigv4(seen, SECRET, "GET") == expected


@pytest.mark.parametrize("name", [HAIKU, PROFILE, "openai.gpt-oss-120b-1:0"])
def test_bedrock_is_signed_with_a_profiles_keys_and_region(cloud, set_env, name):
    keys = f"aws_access_key_id = AKIDEXAMPLE\naws_secret_access_key = {SECRET}"
    Path("aws").write_text(f"[profile work]\nregion = eu-west-1\n{keys}\n")
    set_env(AWS_CONFIG_FILE="aws", AWS_BEARER_TOKEN_BEDROCK="not-this-one")
    mine = ours(cloud, cloud.model(f"bedrock/{name}", "profile=work"))
    assert "/eu-west-1/bedrock/aws4_request" in mine.headers["authorization"]
    assert mine.headers["authorization"].endswith(f"Signature={sigv4(mine, SECRET)}")


@pytest.mark.parametrize("name", [HAIKU, PROFILE])
def test_claude_on_bedrock_is_asked_as_anthropics_client_asks(cloud, set_env, name):
    from anthropic import AnthropicBedrock

    set_env(AWS_REGION="us-east-1", AWS_BEARER_TOKEN_BEDROCK="bedrock-secret")
    mine = ours(cloud, cloud.model(f"bedrock/{name}"))
    body = json.loads(mine.body)
    with AnthropicBedrock(base_url=cloud.url) as client:
        client.messages.create(model=name, max_tokens=32, messages=body["messages"])
    # The client has moved to a version without temperature.
    alike(mine, cloud.seen[-1], "authorization", but=("anthropic_version", "temperature"))
    assert (body["anthropic_version"], body["temperature"]) == ("bedrock-2023-05-31", 0)
    assert "x-api-key" not in mine.headers


def test_other_models_on_bedrock_are_asked_as_openais_client_asks(cloud, set_env):
    from openai import OpenAI, providers

    set_env(AWS_REGION="us-east-1", AWS_BEARER_TOKEN_BEDROCK="bedrock-secret")
    cloud.answer = lambda call: (
        f"<reasoning>7?</reasoning><reasoning>No.</reasoning>{mostly_right(call)}"
    )
    mine = ours(cloud, cloud.model("bedrock/openai.gpt-oss-120b-1:0"))
    assert [(row["thinking"], row["completion"]) for row in rows()] == [("7?No.", "2")] * 2
    with OpenAI(provider=providers.bedrock(base_url=f"{cloud.url}/openai/v1")) as client:
        client.chat.completions.create(**json.loads(mine.body))
    alike(mine, cloud.seen[-1], "authorization")
    with OpenAI(provider=providers.bedrock(endpoint="runtime")) as client:
        assert str(client.base_url) == connect_all(["bedrock/qwen.qwen3-32b-v1:0"])[0].url + "/"


def on_vertex(cloud, set_env, name):
    set_env(GOOGLE_CLOUD_PROJECT="proj", GOOGLE_CLOUD_LOCATION="us-east5", TOKEN="vertex-secret")
    return ours(cloud, cloud.model(f"vertex/{name}", "api_key_env=TOKEN"))


def test_claude_on_vertex_is_asked_as_anthropics_client_asks(cloud, set_env):
    from anthropic import AnthropicVertex

    mine = on_vertex(cloud, set_env, name := "claude-haiku-4-5@20251001")
    body, own = json.loads(mine.body), {"project_id": "proj", "access_token": "vertex-secret"}
    with AnthropicVertex(region="us-east5", base_url=f"{cloud.url}/v1", **own) as client:
        client.messages.create(model=name, max_tokens=32, messages=body["messages"])
    alike(mine, cloud.seen[-1], "authorization", but=("anthropic_version", "temperature"))
    assert body["anthropic_version"] == "vertex-2023-10-16"
    for region in ("global", "eu", "us-east5"):
        with AnthropicVertex(region=region, **own) as client:
            (model,) = connect_all([f"vertex/{name},region={region}"])
            assert model.url.startswith(f"{client.base_url}projects/proj/locations/{region}/")


def test_gemini_on_vertex_is_asked_as_googles_client_asks(cloud, set_env):
    from google import genai
    from google.oauth2.credentials import Credentials

    mine = on_vertex(cloud, set_env, "gemini-3.8-flash")
    client = genai.Client(
        vertexai=True,
        project="proj",
        location="us-east5",
        credentials=Credentials("vertex-secret"),
        http_options={"base_url": cloud.url, "api_version": "v1"},
    )
    config = {"max_output_tokens": 32 + 4096, "temperature": 0, "response_logprobs": True}
    question = cloud.calls[-1].prompt
    client.models.generate_content(model="gemini-3.8-flash", contents=question, config=config)
    alike(mine, cloud.seen[-1], "authorization")
    assert "x-goog-api-key" not in mine.headers


def test_an_open_model_on_vertex_keeps_its_publisher(cloud, set_env):
    mine = on_vertex(cloud, set_env, "openai/gpt-oss-120b-maas")
    assert mine.target == "/v1/projects/proj/locations/us-east5/endpoints/openapi/chat/completions"
    assert json.loads(mine.body)["model"] == "openai/gpt-oss-120b-maas"


def entra(cloud, set_env):
    Path("federated").write_text("assertion")
    set_env(AZURE_TOKEN_CREDENTIALS="WorkloadIdentityCredential", AZURE_TENANT_ID="sign-in")
    set_env(AZURE_CLIENT_ID="app", AZURE_FEDERATED_TOKEN_FILE="federated")
    set_env(AZURE_AUTHORITY_HOST=cloud.url)
    return "azure/prod"


def container_role(cloud, set_env):
    set_env(AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{cloud.url}/sign-in/", AWS_REGION="us-east-1")
    return f"bedrock/{HAIKU}"


def service_account(cloud, set_env):
    account = {"type": "service_account", "client_email": "me@proj.example", "project_id": "proj"}
    account["private_key"] = pem(rsa.generate_private_key(65537, 2048)).decode()
    Path("account.json").write_text(json.dumps(account | {"token_uri": f"{cloud.url}/sign-in/"}))
    set_env(GOOGLE_APPLICATION_CREDENTIALS="account.json")
    return "vertex/gemini-3.8-flash,project=proj"


@pytest.mark.parametrize("lifetime", [3600, 1])
@pytest.mark.parametrize("sign_in", [entra, container_role, service_account])
def test_a_token_is_kept_while_it_lasts_and_then_renewed(tmp_path, set_env, sign_in, lifetime):
    """Each library renews a token some minutes before its end, so the short one never lasts."""
    with serving_securely(tmp_path) if sign_in is entra else serving(Cloud()) as cloud:
        if sign_in is entra:
            set_env(REQUESTS_CA_BUNDLE=tmp_path / "ca.pem")
        cloud.lifetime = 0 if sign_in is entra and lifetime == 1 else lifetime
        quiz(3)
        assert run(model=cloud.model(sign_in(cloud, set_env))).complete
    tokens = {re.search(r"issued-token-\d+", str(each.headers))[0] for each in cloud.seen}
    assert len(tokens) == (1 if lifetime > 1 else 3)
    assert lifetime == 1 or len(cloud.issued) == 1
    if sign_in is entra:
        assert cloud.issued[0]["scope"] == "https://cognitiveservices.azure.com/.default"


def test_replies_are_taken_while_a_token_is_renewed_and_a_failed_renewal_is_retried(cloud):
    signed, waited, answered = [], [], threading.Event()

    def sign(method, url, body):
        signed.append(body)
        # The first is the check before the run. Only a loop that is free can send the second.
        if len(signed) == 3:
            waited.append(answered.wait(30))
            raise OSError("the token service is down")
        return {"Authorization": "Bearer fresh"}

    holist.provider("acme/m")(lambda name: holist.Service(url=cloud.url, sign=sign))
    cloud.answer = lambda call: answered.set() or mostly_right(call)
    quiz(2)
    results = run(model="acme/m")
    assert (results.complete, results.usage.retries, len(cloud.seen)) == (True, 1, 2)
    assert waited == [True]


def test_a_token_that_an_error_repeats_is_never_shown(cloud, set_env, capsys):
    """AWS quotes the request that it expected, session token and all."""
    model = cloud.model(container_role(cloud, set_env))
    cloud.answer = lambda call: Refusal(403, {"message": call.headers["X-Amz-Security-Token"]})
    quiz(1)
    ended = cli(capsys, "run", "quiz", "-m", model, "--metrics", "accuracy", "--debug")
    assert ended.code == 2
    assert "[key]. Check your credentials" in " ".join(ended.err.split())
    assert "issued-token" not in str(ended)


UNSIGNED = {
    "azure/prod": "or set AZURE_OPENAI_API_KEY",
    f"bedrock/{HAIKU},region=us-east-1": "or set AWS_BEARER_TOKEN_BEDROCK",
    "vertex/gemini-3.8-flash,project=proj": "gcloud auth application-default login",
}


@pytest.mark.parametrize("model", UNSIGNED)
def test_missing_credentials_end_the_run_before_any_request(cloud, monkeypatch, model):
    quiz(1)
    assert run(model=cloud.model(model), dry_run=True) is not None
    extra = model.partition("/")[0]
    with monkeypatch.context() as patch:
        patch.setitem(errors._EXTRA_MODULES, extra, ("not_installed",))
        with pytest.raises(UsageError, match=rf"pip install \"holist\[{extra}\]\""):
            run(model=cloud.model(model))
    with pytest.raises(UsageError, match=UNSIGNED[model]):
        run(model=cloud.model(model))
    assert not cloud.seen


@pytest.mark.parametrize(
    ("model", "listed", "thinks"),
    [
        ("azure/prod,model=gpt-6-luna,base_url=https://r.example", ("azure", "gpt-6-luna"), True),
        (f"bedrock/{PROFILE},region=us-east-1", ("aws", HAIKU), False),
        ("bedrock/us.anthropic.claude-sonnet-5-5,region=us-east-1", ("aws", None), True),
        ("vertex/claude-haiku-4-5@20251001,project=p", ("google", "claude-haiku-4-5"), False),
        ("vertex/gemini-3.8-flash,project=p", ("google", "gemini-3.8-flash"), True),
    ],
)
def test_a_clouds_model_has_that_clouds_price(model, listed, thinks):
    from genai_prices import Usage, calc_price

    (connected,) = connect_all([model])
    price = calc_price(
        Usage(output_tokens=1000), listed[1] or connected.name, provider_id=listed[0]
    )
    assert connected.info.prices[0]["output"] == pytest.approx(1000 * float(price.total_price))
    assert bool(connected.thinking_tokens) == thinks


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("azure/prod", "set AZURE_OPENAI_ENDPOINT"),
        ("azure/prod,base_url=https://r.example/?api-key=secret", "no query but api-version"),
        ("azure/prod,base_url=https://r.example/openai/deployments/test", "Write azure/test"),
        ("azure/prod,base_url=https://r.example,api_version=new", "such as 2024-10-21"),
        ("azure/prod,base_url=r.example", "such as http"),
        ("openai/m,base_url=https://r.example/openai?api-version=1", "write azure/DEPLOYMENT"),
        (f"bedrock/{HAIKU}", "region=us-east-1"),
        (f"bedrock/{HAIKU},profile=absent", r"\(absent\) could not be found"),
        (f"bedrock/{HAIKU},region=us-east-1,regoin=x", "Did you mean 'region'"),
        ("bedrock/arn:aws:bedrock:::application-inference-profile/x,region=us-east-1", "model="),
        ("vertex/gemini-3.8-flash", "GOOGLE_CLOUD_PROJECT"),
        ("vertex/gemini-3.8-flash,project=p,region=a.example/", "such as us-central1"),
        ("vertex/gemini-3.8-flash,project=p,token=secret", "api_key_env="),
    ],
)
def test_a_bad_model_is_refused_with_the_fix(model, advice):
    with pytest.raises(UsageError, match=advice) as refusal:
        connect_all([model])
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "said",
    [
        "The provided model identifier is invalid.",
        "Invocation of model ID m with on-demand throughput isn’t supported. Retry your request "
        "with the ID or ARN of an inference profile that contains this model.",
    ],
)
def test_a_name_that_bedrock_refuses_ends_the_run(cloud, set_env, said):
    set_env(AWS_REGION="us-east-1", AWS_BEARER_TOKEN_BEDROCK="bedrock-secret")
    cloud.answer = lambda call: Refusal(400, {"message": said})
    quiz(1)
    with pytest.raises(UsageError, match=said[:30]):
        run(model=cloud.model(f"bedrock/{HAIKU}"))
