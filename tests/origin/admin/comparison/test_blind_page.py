from playwright.async_api import async_playwright, expect

from sayonce.admin.comparison import blind_page
from sayonce.admin.comparison.arms import arms_of
from sayonce.admin.comparison.texts import Text
from sayonce.admin.comparison.trial import Heard, Trial
from sayonce.config.loading import parse
from tests.origin.console.conftest import OFFLINE
from tests.support.debian import debian_program
from tests.support.takes import tone

HOSTILE = "</script><!--<img src=x onerror=alert(1)> __DATA__ &amp; नमस्कार"
VOICES = ["english", "hindi", "marathi"]
ROUNDS = 24


def page_of_tones():
    """Hindi is the long tone, and the other two sound the same. On the last text, all three do."""
    short, long = Heard(tone("a", 100), None), Heard(tone("a", 400), None)
    results = {Text(f"{HOSTILE} {line}"): [short, long, short] for line in range(ROUNDS)}
    results[Text("Alike")] = [short] * 3
    return blind_page.page(Trial(None, arms_of(parse({}), VOICES, [], None), {}, results), ["hindi 3.10"])


def test_only_an_unedited_page_may_be_replaced(tmp_path):
    (path := tmp_path / "index.html").write_bytes(page_of_tones())
    assert blind_page.in_the_way(tmp_path) == []
    path.write_bytes(path.read_bytes().replace(b"Your votes", b"Our votes"))
    assert blind_page.in_the_way(tmp_path) == ["index.html"]


async def test_a_listener_votes_blind_by_keyboard_and_then_sees_the_tally(tmp_path):
    (path := tmp_path / "index.html").write_bytes(page_of_tones())
    chromium = debian_program("chromium", "chromium", "fonts-lohit-deva-marathi")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page, faults, chosen = await browser.new_page(), [], []
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(("data:", path.as_uri())) or faults.append(sent))
        await page.goto(path.as_uri())
        assert await page.text_content("#text") == f"{HOSTILE} 0"
        shown = await page.inner_text("body") + await page.inner_html("main")
        assert not [voice for voice in VOICES if voice in shown]

        async def seconds_of(key):
            await page.keyboard.press(key)
            return await page.evaluate(
                "new Promise(done => player.readyState ? done() : player.onloadedmetadata = done)"
                ".then(() => player.duration)"
            )

        await page.keyboard.press("a")
        await page.keyboard.press("Enter")
        await expect(page.locator("#place")).to_have_text(f"Text 1 of {ROUNDS}. You have voted on 0.")
        await page.keyboard.press("b")
        await page.keyboard.press("=")
        for _ in range(ROUNDS - 1):
            chosen.append("a" if await seconds_of("a") > await seconds_of("b") else "b")
            await page.keyboard.press(chosen[-1])
            await page.keyboard.press("Enter")
        await page.keyboard.press("r")
        assert (await page.locator("#tally tr").all_inner_texts())[1:] == [
            "english\t0\t\t",
            "hindi\t23\t23 of 23 (86% to 100%)\tpreferred",
            "marathi\t0\t\tno votes tell them apart",
        ]
        await expect(page.locator("#count")).to_contain_text("no preference on 1")
        assert (set(chosen), faults, await page.locator("img").count()) == ({"a", "b"}, [], 0)
        await browser.close()
