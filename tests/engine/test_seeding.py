import random

import pytest

from longline.core.folder import JobFolder
from longline.core.lease import Lease
from longline.core.link import Link
from longline.core.seeds import SeedRoots
from longline.engine import review, robots_texts
from longline.frontier import awake
from tests.crawls import command
from tests.server import links, redirect

PAGES = [f"/{kind}{number}" for kind in "ab" for number in range(20)]


@pytest.fixture
def slow_review(monkeypatch):
    """As in a frontier that is too large to be gone through before the first fetch."""
    monkeypatch.setattr(review, "_FIRST_STEP", 1)
    monkeypatch.setattr(review, "_STEP", 1)


def test_added_seed_is_taken_out_by_deleting_its_line(serve, crawl):
    site, other = serve({"/": "home"}), serve({"/": links(*PAGES), "*": "leaf"})
    folder = JobFolder(crawl(site).folder)
    command("add", folder.path, other.url)
    crawl(site, limits={"pages": 5})
    heading, line = folder.added_seeds.read_text().splitlines()
    assert (line, other.paths[0]) == (f"{other.url}/", "/")
    folder.added_seeds.write_text(heading, encoding="utf-16")
    other.requests.clear()
    assert (crawl(site).summary.queued, other.requests) == (0, [])
    command("add", folder.path, other.url)
    assert len(crawl(site).paths) == 2 + len(PAGES)


def test_narrowed_scope_holds_from_the_first_fetch(serve, crawl, slow_review):
    site = serve({"/": links(*PAGES), "*": "leaf"})
    crawl(site, limits={"pages": 1})
    narrowed = crawl(site, scope={"exclude": ["/b"]})
    assert set(site.paths) == {"/", *PAGES[:20]}
    assert narrowed.summary.rejected == {"exclude": 20}


def test_widened_scope_is_followed_up_over_several_runs(serve, crawl, slow_review):
    site = serve({"/": links("/list"), "/list": links(*PAGES), "*": "leaf"})
    crawl(site, scope={"exclude": ["/b"]})
    crawl(site, limits={"pages": 1})
    assert crawl(site).paths == sorted(["/", "/list", *PAGES])


def test_seed_changed_to_where_it_redirected_is_still_rechecked(serve, crawl):
    site = serve({"/old": redirect("/new", 301), "/new": "news"})
    crawl(f"{site.url}/old")
    crawl(f"{site.url}/new")
    site.requests.clear()
    crawl(f"{site.url}/new")
    assert site.paths == ["/new"]


def test_hosts_that_sleep_between_pages_are_asked_for_robots_txt_once(serve, crawl, monkeypatch):
    monkeypatch.setattr(awake, "MOST_AWAKE", 1)
    pages = {"/": links("/a", "/b"), "/a": links("/c"), "*": "leaf"}
    sites = [serve(pages | {"/robots.txt": f"User-agent: *\nDisallow: /{no}"}) for no in "bcbc"]
    crawl([site.url for site in sites], concurrency=1)
    assert [[request.path for request in site.requests] for site in sites] == [
        ["/robots.txt", "/", "/a", allowed] for allowed in ("/c", "/b", "/c", "/b")
    ]


def test_roots_hold_what_was_added_and_nothing_else():
    roots = SeedRoots()
    roots.add(*(f"host {number}" for number in range(0, 200_000, 2)))
    assert [f"host {number}" in roots for number in range(2000)] == [True, False] * 1000


def test_each_lease_arrives_with_its_robots_txt_though_few_carry_it(monkeypatch):
    monkeypatch.setattr(robots_texts, "_MOST_BYTES", 20_000)
    chance, sender, receiver = random.Random(1), robots_texts.RobotsTexts(), robots_texts.RobotsTexts()
    carried = 0
    for _ in range(5000):
        site = int(chance.expovariate(0.2))
        lease = Lease(0, Link("http://a/"), robots_id=site)
        sender.pack(lease, lambda site=site: "x" * 100 * site)
        carried += bool(lease.robots)
        receiver.unpack(lease)
        assert lease.robots == "x" * 100 * site
    assert 50 < carried < 2500
