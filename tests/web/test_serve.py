"""The command itself."""

import os
import re
import signal
import socket

import httpx
import pytest

from tests.crawls import command
from tests.web.folders import university


@pytest.fixture
def folder(tmp_path):
    return university(tmp_path / "job")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_listens_on_loopback_and_stops_cleanly(web, folder, number):
    server = web(folder)
    assert server.url.startswith("http://127.0.0.1:")
    assert server.visitor.get("/api/search?q=library").json()["total"] == 1
    os.killpg(server.process.pid, number)
    assert (server.process.wait(60), server.errors) == (0, "")


def test_a_mistake_at_the_start_gets_one_clear_line(folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for arguments, env, message in [
            ([folder], {}, f"port {port}: the port is in use"),
            ([tmp_path / "missing"], {}, "missing does not exist"),
            ([folder, tmp_path], {}, "is not a Longline job folder"),
            ([folder], {"LONGLINE_TOKEN": "short"}, "LONGLINE_TOKEN needs 16 or more"),
        ]:
            done = command("serve", *arguments, "--port", port, env=env)
            assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
            assert message in done.stderr


def test_a_job_with_no_xml_is_left_out_of_the_search_with_a_warning(web, folder, serve, crawl):
    server = web(folder, crawl(serve({"/": "<p>library"}), write=["jsonl"]).folder)
    assert server.visitor.get("/api/search?q=library").json()["total"] == 1
    assert "left out of the search" in server.errors


def test_under_a_prefix_and_a_public_name_every_address_keeps_to_them(web, folder):
    options = ["--prefix", "find/", "--allow-host", "https://Example.TEST/find/", "--allow-host", "搜索.test"]
    server = web(folder, *options, env={"LONGLINE_TOKEN": "0123456789abcdef"})
    assert server.token not in server.printed
    server.visitor.headers.update({"host": "example.test", "x-forwarded-proto": "https"})
    shown = server.visitor.get("/?q=招生").text
    own = set(re.findall(r'(?:href|action)="(/[^"]*)"', shown))
    assert len(own) > 20
    for address in own:
        assert address.startswith("/find/")
        assert server.visitor.get(address.removeprefix("/find").replace("&amp;", "&")).status_code == 200
    assert 'href="https://example.test/find/news/feed.atom"' in server.visitor.get("/news/feed.atom").text
    assert httpx.get(server.url, headers={"host": "搜索.test".encode("idna")}).status_code in (200, 307)
    signed_in = server.visitor.post("/sign-in", data={"token": server.token})
    assert signed_in.headers["location"] == "/find/console"
    assert "Path=/find; SameSite=strict; Secure" in signed_in.headers["set-cookie"]
