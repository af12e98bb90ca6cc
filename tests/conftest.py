import gc
import os
import signal
from functools import lru_cache

import httpx
import hypothesis
import pytest

from devtools.minio import Minio
from devtools.programs import TOOLS, MissingProgram
from loadtest.simulator import Simulator
from tests.support.gateway import SECRET, Clock, merged, running, settings_for

# Nothing here may reach a provider or a cloud, whatever the developer's shell holds.
ACCOUNTS = ("ELEVENLABS_", "SARVAM_", "OPENAI_", "CARTESIA_", "AZURE_", "GOOGLE_", "SAYONCE_", "AWS_")
for name in list(os.environ):
    if name.startswith(ACCOUNTS) and name != "AWS_CA_BUNDLE":
        del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="sayonce-test",
    AWS_SECRET_ACCESS_KEY="sayonce-test-secret",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    MINIO_UPDATE="off",
    SAYONCE_MODELS=str(TOOLS / "models"),
)
# A shell's background job ignores SIGINT, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
hypothesis.settings.load_profile("ci")  # Seeded and with no deadline, so that a run can be repeated.


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Modules and tests last for the whole run, so the garbage collector need not keep walking them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(30_000)
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a module's fixture run in one process, or every process would make it."""
    for item in items:
        scopes = {each[-1].scope for each in item._fixtureinfo.name2fixturedefs.values()}
        if "module" in scopes and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))


def fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure under CI=true: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A test is skipped if it, or one of its fixtures, needs a program that cannot be had."""
    try:
        return (yield)
    except MissingProgram as error:
        pytest.skip(str(error))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    return (yield from pytest_runtest_call())


@pytest.fixture(scope="session", autouse=True)
def certificates_read_once():
    """Each hosted engine reads the trusted certificates as it starts, which costs more than most tests."""
    create = httpx.create_ssl_context
    kept = lru_cache(8)(lambda _places, **options: create(**options))

    def create_once(**options):
        return kept((os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")), **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpx, "create_ssl_context", create_once)
        yield


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    server = Minio(tmp_path_factory.mktemp("minio"))
    yield server
    server.stop()


@pytest.fixture
def minio(minio_server, monkeypatch):
    """A running server, whatever the last test did to it, with the AWS variables pointing at it."""
    minio_server.start()
    for name, value in minio_server.env.items():
        monkeypatch.setenv(name, value)
    return minio_server


@pytest.fixture
async def sim():
    async with Simulator() as simulator:
        yield simulator


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def start(sim, store, clock, monkeypatch):
    """Starts a gateway with these config sections. Every one in a test shares its store and its clock."""
    monkeypatch.setenv("SAYONCE_SECRET", SECRET)
    return lambda **sections: running(merged(settings_for(sim.url, store), sections), clock)


@pytest.fixture
async def gateway(start):
    async with start() as started:
        yield started
