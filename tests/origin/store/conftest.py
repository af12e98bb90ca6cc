import pytest

from sayonce.store.store import Store, open_blobs
from tests.support.store import Clock


@pytest.fixture(params=["folder", "s3"])
def url(request, tmp_path):
    """A test that uses this, directly or not, is part of the contract that both kinds of store keep."""
    if request.param == "folder":
        return str(tmp_path / "store")
    return request.getfixturevalue("minio").fresh_bucket() + "/some/prefix"


@pytest.fixture
async def blobs(url):
    blobs = open_blobs(url)
    yield blobs
    await blobs.close()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def open_store(url, clock):
    """Each call gives a store that shares nothing with the others but its place, as another process would."""
    stores = []

    def open_store(max_bytes=1 << 30):
        stores.append(Store(open_blobs(url), max_bytes=max_bytes, stale_for=100, clock=clock))
        return stores[-1]

    yield open_store
    for store in stores:
        await store.close()


@pytest.fixture
def store(open_store):
    return open_store()
