"""Chromium, and the console open in it. These tests share one event loop, so that they share one browser."""

from contextlib import AsyncExitStack

import pytest_asyncio
from playwright.async_api import async_playwright, expect

from loadtest.simulator import Simulator
from tests.support.debian import debian_program

VOICES = {"asha": {"engine": "eleven", "voice": "voice1", "language": "mr"}}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=30_000)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    """One profile serves every test: each gateway has a port, and so a web origin, of its own."""
    chromium = debian_program("chromium", "chromium", "fonts-lohit-deva-marathi")
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield await launched.new_context()
        await launched.close()


@pytest_asyncio.fixture(loop_scope="session")
async def sim():
    async with Simulator() as simulator:
        yield simulator


@pytest_asyncio.fixture(loop_scope="session")
async def console(browser, start):
    """Opens the console of a new gateway with these config sections, and gives the page and the gateway.

    The test fails if a script throws, the page breaks its own policy, or a request goes beyond loopback.
    """
    faults = []

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith("http://127.0.0.1:"):
            faults.append(request.url)

    async def opened(**sections):
        gateway = await stack.enter_async_context(start(**{"voices": VOICES, **sections}))
        page = await stack.enter_async_context(await browser.new_page())
        page.on("pageerror", faults.append)
        page.on("console", note_message)
        page.on("request", note_request)
        await page.goto(gateway.url)
        return page, gateway

    async with AsyncExitStack() as stack:
        yield opened
    assert not faults
