import asyncio

import pytest

from sayonce_edge.http.websocket import Closed
from sayonce_edge.remote import buffered_socket


@pytest.fixture
def unsent():
    return []


@pytest.fixture
def socket(unsent):
    return buffered_socket.BufferedSocket(unsent.append, lambda: sum(map(len, unsent)), lambda *_: None)


async def test_sending_waits_for_the_client_and_then_gives_up(socket, unsent, monkeypatch):
    too_much = "a" * (buffered_socket.MAX_UNSENT_BYTES + 1)
    await socket.send(too_much)
    waiting = asyncio.create_task(socket.send(too_much))
    await asyncio.sleep(0)
    assert unsent.pop() and not unsent
    await waiting
    monkeypatch.setattr(buffered_socket, "STALL_SECONDS", 0.05)
    with pytest.raises(Closed):
        await socket.send("more")
    assert unsent == [too_much]


async def test_only_messages_that_pile_up_end_the_socket(socket):
    message = bytes(buffered_socket.MAX_UNREAD_BYTES // 2)
    for _ in range(5):
        socket.arrived(message)
        assert await socket.receive() == message
    for _ in range(3):
        socket.arrived(message)
    with pytest.raises(Closed):
        await socket.receive()
