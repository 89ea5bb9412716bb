import contextlib
import json
import re

import pytest
from click.testing import CliRunner

import longline
from longline.cli.main import main
from tests.server import links

DAMAGE = [
    b"",
    b"-1",
    b"1.5",
    b"null",
    b'"x"',
    b"{}",
    b"9" * 30,
    b"\xff",
    b"\0",
    b"\n",
    b" ",
    b"<",
    b"[" * 5000,
]


@pytest.fixture
def folder(serve, crawl):
    """After two passes, so that it has superseded records and a log of changes."""
    site = serve({"/": links("/a", "/b", "/none"), "/a": "<h1>考研 12</h1><b>2027-01-04</b>", "/b": "b"})
    fields = {"all": {"css": "h1", "many": True}, "day": {"css": "b", "type": "datetime"}}
    crawl(site, pages=[{"fields": fields}])
    site.pages["/"] += "<h1>more</h1>"
    return crawl(site, pages=[{"fields": fields}]).folder


def damaged(chance, content, *, in_place):
    spot = chance.choice(list(re.finditer(chance.choice([rb"\d+", rb"\w+", rb"(?s)."]), content)) or [None])
    if spot is None or chance.random() < 0.05:
        return content[: len(content) // 2]
    new = chance.choice(DAMAGE)
    return (
        content[: spot.start()] + (new.ljust(99)[: len(spot[0])] if in_place else new) + content[spot.end() :]
    )


def test_a_damaged_file_in_a_job_folder_is_read_round_or_named(chance, folder):
    files = sorted(
        file for file in folder.rglob("*.*") if "frontier" not in file.parts and file.stat().st_size
    )
    statuses = set()
    for _ in chance.rounds(250):
        content = (file := chance.choice(files)).read_bytes()
        file.write_bytes(damaged(chance, content, in_place=file.suffix in (".xml", ".bin")))
        with contextlib.suppress(longline.FolderError):
            list(longline.read(folder))
        for command in ("status", "report"):
            statuses.add(CliRunner().invoke(main, [command, str(folder)], catch_exceptions=False).exit_code)
        file.write_bytes(content)
    assert statuses == {0, 2}


def test_a_manifest_cannot_lead_a_reader_out_of_its_folder(tmp_path):
    manifest = {"longline": 1, "files": {"xml/../../other.xml": [0, 1]}, "superseded_bytes": 0}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(longline.FolderError, match="damaged"):
        longline.read(tmp_path)
