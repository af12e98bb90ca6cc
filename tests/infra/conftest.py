import pytest

from tests.infra.cloudflare_schema import Schema
from workerd import tools


@pytest.fixture(scope="session")
def schema():
    return Schema()


@pytest.fixture(scope="session")
def worker_tools():
    """Installs wrangler, and the SDK that the edge module uploads."""
    tools.environment()
    return tools
