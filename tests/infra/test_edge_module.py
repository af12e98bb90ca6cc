"""The edge module deploys the same Worker as wrangler.toml, in arguments that the provider knows."""

import json
import tomllib
from email import policy
from email.parser import BytesParser

import pytest

from devtools.programs import ROOT
from sayonce_edge.remote.settings import VARIABLES, Settings
from tests.infra import stand_in
from tests.infra.cloudflare_schema import PROVIDER_VERSION
from tests.infra.terraform import SOURCE, Terraform

pytestmark = [pytest.mark.xdist_group("infra"), pytest.mark.timeout(400)]

SECRETS = {"SAYONCE_SECRET": "s" * 32, "AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "its-secret"}


@pytest.fixture(scope="module")
def terraform(tmp_path_factory, worker_tools):
    terraform = Terraform(tmp_path_factory.mktemp("edge"), "modules/edge")
    terraform.set_variables(
        account_id="account",
        zone_id="zone",
        hostname="speech.example.com",
        checkout=str(ROOT),
        origin_url="https://origin.example.com",
        store={"url": "s3://audio", "region": "ap-south-1", "endpoint": "https://store.example.com"},
        secrets=SECRETS,
    )
    terraform.run("init")
    terraform.run("apply", "-auto-approve")
    return terraform


@pytest.fixture(scope="module")
def made(terraform):
    return stand_in.resources(terraform.state())


@pytest.fixture(scope="module")
def version(made):
    return made["cloudflare_worker_version.this"]


@pytest.fixture(scope="module")
def upload(tmp_path_factory, worker_tools):
    """What `wrangler deploy` would send: its metadata, and the type of each module."""
    path = tmp_path_factory.mktemp("wrangler") / "upload"
    result = worker_tools.wrangler("deploy", "--dry-run", "--outfile", str(path), quiet=True)
    assert result.returncode == 0, result.stderr
    form = path.read_bytes()
    header = b"Content-Type: multipart/form-data; boundary=" + form[2 : form.index(b"\r\n")] + b"\r\n\r\n"
    metadata, *modules = BytesParser(policy=policy.HTTP).parsebytes(header + form).iter_parts()
    return json.loads(metadata.get_payload()), {
        each.get_filename(): each.get_content_type() for each in modules
    }


def test_the_provider_knows_every_argument(made, schema):
    assert f'"~> {PROVIDER_VERSION}"' in (SOURCE / "modules/edge/versions.tf").read_text()
    assert len(made) == 4
    for address, arguments in made.items():
        assert schema.mistakes(address.partition(".")[0], arguments) == []


def test_the_schema_check_finds_mistakes(schema):
    arguments = {"account_id": 1, "main": "entry.py", "bindings": [{"type": "rate_limit", "name": "RATE_20"}]}
    assert [each.partition(".")[2] for each in schema.mistakes("cloudflare_worker_version", arguments)] == [
        "account_id has the wrong type",
        "main is unknown",
        "bindings.type cannot be rate_limit",
        "workerId is missing",
    ]


def test_it_uploads_the_modules_that_wrangler_does(version, upload):
    _, modules = upload
    assert {each["name"]: each["content_type"] for each in version["modules"]} == modules
    assert {"python_modules/workers/__init__.py", "sayonce_edge/data/words.bin"} <= modules.keys()
    for each in version["modules"]:
        assert each["content_file"] in (f"{ROOT}/{each['name']}", f"{ROOT}/worker/{each['name']}")


def test_it_has_wranglers_settings(made, version, upload):
    metadata, _ = upload
    compared = ("main_module", "compatibility_date", "compatibility_flags", "limits")
    assert metadata.keys() == {*compared, "bindings", "keep_bindings", "observability"}
    assert {key: version[key] for key in compared} == {key: metadata[key] for key in compared}
    worker, config = made["cloudflare_worker.this"], tomllib.loads((ROOT / "wrangler.toml").read_text())
    assert worker["name"] == config["name"]
    assert worker["subdomain"]["previews_enabled"] == config["preview_urls"]


def test_a_socket_gets_the_most_cpu_that_cloudflare_allows(version):
    assert version["limits"]["cpu_ms"] == 5 * 60 * 1000


def test_neither_way_of_deploying_logs_a_query_string(made, upload, schema):
    assert upload[0]["observability"]["redact_query_string"] is True
    logging = made["cloudflare_worker.this"]["observability"]
    assert not logging["enabled"] and not logging["logs"]["enabled"]
    # Once the provider knows the argument, the module can turn the logs on again.
    redacting = made["cloudflare_worker.this"] | {"observability": {"redact_query_string": True}}
    assert schema.mistakes("cloudflare_worker", redacting) == [
        "cloudflare_worker.observability.redact_query_string is unknown"
    ]


def test_it_has_wranglers_bindings(version, upload):
    def without_text(bindings):
        return {each["name"]: each | {"text": None} for each in bindings if each["type"] != "secret_text"}

    assert without_text(version["bindings"]) == without_text(upload[0]["bindings"])


def test_the_worker_accepts_its_variables_and_secrets_stay_secret(version, terraform):
    texts = {each["name"]: each["text"] for each in version["bindings"] if "text" in each}
    assert texts.keys() <= VARIABLES.keys()
    assert Settings.read(texts).bucket.name == "audio"
    assert {each["name"] for each in version["bindings"] if each["type"] == "secret_text"} == SECRETS.keys()
    assert terraform.state()["outputs"] == {"url": {"value": "https://speech.example.com", "type": "string"}}


def test_the_page_fetches_the_sdk_that_the_worker_is_tested_with(worker_tools):
    (installed,) = ROOT.glob("python_modules/workers_runtime_sdk-*.dist-info")
    version = installed.stem.partition("-")[2]
    assert f"workers-runtime-sdk=={version}\n" in (ROOT / "docs/deploy-cloud.md").read_text()


def test_a_checkout_without_the_sdk_is_refused(terraform, tmp_path):
    result = terraform.attempt("plan", f"-var=checkout={tmp_path}")
    assert result.returncode == 1
    assert "The Workers SDK is not in python_modules" in result.stderr
