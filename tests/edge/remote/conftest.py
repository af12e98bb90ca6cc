import pytest_asyncio

from tests.support.worker import deployed


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def deployment():
    async with deployed() as started:
        yield started


@pytest_asyncio.fixture(params=["asgi", "worker"], loop_scope="session")
async def host(request, deployment):
    chosen = getattr(deployment, request.param)
    await chosen.begin()
    return chosen


@pytest_asyncio.fixture(loop_scope="session")
async def worker(deployment):
    await deployment.worker.begin()
    return deployment.worker
