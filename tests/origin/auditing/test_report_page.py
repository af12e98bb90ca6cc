"""The page that plays the worst first."""

import re
import stat

from playwright.async_api import async_playwright, expect

from sayonce.auditing import report_page
from tests.origin.console.conftest import OFFLINE
from tests.support.debian import debian_program

MARKUP = "Say hi & <img src=x onerror=alert(1)> today."
MENU = {"fine": "Hello there.", "<b>": MARKUP, "unsure": "Goodbye now.", "worst": "Please hold."}


async def audited(studio):
    for name, badness in (("<b>", 2), ("unsure", 1), ("worst", 5)):
        studio.script(MENU[name], badness)
    await studio.warm(MENU)
    assert "open sayonce-audit.html" in (await studio.run("audit")).out
    return studio.folder / "sayonce-audit.html"


async def test_it_plays_the_worst_first_from_the_keyboard(studio):
    path, faults, requests = await audited(studio), [], []
    chromium = debian_program("chromium", "chromium", "fonts-lohit-deva-marathi")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = await browser.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        await page.goto(path.as_uri())
        labels = [each.split()[:2] for each in await page.locator(".row code").all_text_contents()]
        assert [verdict for verdict, _ in labels] == ["bad", "bad", "doubtful", "ok"]
        worst, second = page.locator(".row").first, page.locator(".row").nth(1)
        await expect(worst.locator("del, ins")).to_have_text(["hold.", "<i>zebra"])
        await expect(worst).to_contain_text("Bad, by fake. MOS 2.8.")
        await expect(second.get_by_role("link")).to_have_text(MARKUP)
        await page.get_by_label("Play through").press("Space")
        while not await page.evaluate("document.activeElement.matches('main a')"):
            await page.keyboard.press("Tab")
        await page.keyboard.press("Enter")
        await expect(second.get_by_role("link")).to_have_attribute("aria-current", "true", timeout=60_000)
        assert await page.locator("main img, main i").count() == 0
        await browser.close()
    assert (faults, [url for url in requests if not url.startswith("data:")]) == ([], [path.as_uri()])


async def test_it_is_bounded_and_private_and_replaces_only_itself(studio, monkeypatch):
    monkeypatch.setattr(report_page, "MAX_ROWS", 3)
    monkeypatch.setattr(report_page, "MAX_AUDIO_BYTES", 10_000)
    path = await audited(studio)
    page = path.read_text()
    assert re.findall('class="row (.*?)"', page) == ["bad", "bad", "doubtful"]
    assert (page.count('href="data:'), stat.S_IMODE(path.stat().st_mode)) == (1, 0o600)
    assert "To listen" in (await studio.run("audit")).out
    path.write_text(edited := page.replace("Heard", "My notes"))
    assert "not an audit's page" in (await studio.run("audit")).err
    await studio.run("audit", "-o", "other.html")
    assert (path.read_text(), path.with_name("other.html").read_text()) == (edited, page)
