"""The console's files, on both hosts."""

from importlib.resources import files

from tests.support.worker import CONTRACT

pytestmark = CONTRACT


async def test_the_console_is_served_with_no_key(host):
    for path, name, media_type in (
        ("/", "index.html", "html"),
        ("/console/player.js", "player.js", "javascript"),
    ):
        response = await host.client.get(path)
        assert response.content == (files("sayonce") / "console" / name).read_bytes()
        assert response.headers["content-type"] == f"text/{media_type}; charset=utf-8"
        assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
