import pytest

from sayonce.alignment.checker import Checker


@pytest.fixture
async def checker():
    checker = Checker()
    yield checker
    await checker.close()
