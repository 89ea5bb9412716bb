import random

import pytest

from longline.core.lease import Answer, Errand, Outcome, Release, Robots
from longline.core.settings import Politeness, Site, SiteMatch
from longline.core.status import Status
from longline.core.urls import host_of
from longline.frontier import awake
from longline.frontier.dispatch import Quota
from tests.frontier.test_dispatch import Frontier, urls


@pytest.fixture(autouse=True)
def few_awake(monkeypatch):
    monkeypatch.setattr(awake, "MOST_AWAKE", 3)


def everywhere(**politeness):
    return [Site(match=SiteMatch("*.test"), politeness=Politeness(**politeness))]


def end_errand(frontier, ticket, outcome):
    frontier.dispatcher.release(ticket, Release(0, Answer.FINE), frontier.now)
    ticket.origin.errand_out = False
    ticket.origin.robots_ended(outcome, frontier.now)


def drain(frontier, answer):
    """Until the run would end, with the clock moved on whenever there is nothing to do."""
    for _ in range(100_000):
        tickets = frontier.take()
        for ticket in tickets:
            answer(ticket)
        if not tickets:
            if not frontier.dispatcher.is_waiting(frontier.now):
                return
            frontier.now = max(frontier.now + 0.001, frontier.dispatcher.next_time())
    pytest.fail("the run never ended")


def test_order_is_exact_over_more_hosts_than_are_in_memory(tmp_path):
    chance, frontier, waiting = random.Random(1), Frontier(tmp_path, slots=1), {}
    for step in range(1500):
        if step < 500:
            for number in range(2):
                url = f"{chance.choice(['http', 'https'])}://h{chance.randrange(40)}.test/{step}/{number}"
                waiting[url] = chance.random()
                frontier.offer(url, score=waiting[url])
        if step == 700:
            frontier.table.commit()
            frontier.table.database.close()
            frontier = Frontier(tmp_path, slots=1)
        tickets = frontier.take()
        assert urls(tickets) == sorted(waiting, key=waiting.get)[-1:]
        for ticket in tickets:
            del waiting[ticket.lease.link.url]
            frontier.finish(ticket)
        assert len(frontier.dispatcher.origins()) <= 10
    assert not waiting


def test_sleeping_host_keeps_its_robots_txt_and_its_delay(tmp_path):
    frontier, asked = Frontier(tmp_path, sites=everywhere(robots=True)), {}
    frontier.offer(*(f"http://h{host}.test/{page}" for page in range(3) for host in range(30)))

    def answer(ticket):
        host = host_of(ticket.lease.link.url)
        asked.setdefault(host, []).append(frontier.now)
        if ticket.lease.errand is Errand.ROBOTS:
            end_errand(frontier, ticket, Outcome(ticket.lease.id, 200, "", robots=Robots(host, 10.0)))
        else:
            assert ticket.lease.robots_id
            assert ticket.origin.robots_text() == host
            frontier.finish(ticket)

    drain(frontier, answer)
    assert [[round(time) for time in times] for times in asked.values()] == [[0, 10, 20, 30]] * 30


def test_sleeping_hosts_keep_to_their_quota_and_are_counted(tmp_path):
    frontier, fetched = Frontier(tmp_path, quota=Quota(pages=2)), []
    frontier.offer(*(f"http://h{host}.test/{page}" for page in range(5) for host in range(30)))

    def answer(ticket):
        fetched.append(host_of(ticket.lease.link.url))
        frontier.finish(ticket)
        ticket.host.note.pages += 1

    drain(frontier, answer)
    assert sorted(fetched) == sorted([f"h{host}.test" for host in range(30)] * 2)
    assert frontier.dispatcher.over_quota() == 90


@pytest.mark.parametrize("most_awake", [3, 1000])
def test_run_ends_though_some_dead_host_is_always_due_another_chance(tmp_path, monkeypatch, most_awake):
    monkeypatch.setattr(awake, "MOST_AWAKE", most_awake)
    frontier = Frontier(tmp_path, slots=1, sites=everywhere(robots=True))
    frontier.offer(*(f"http://dead{host}.test/" for host in range(100)))

    def time_out(ticket):
        frontier.now += 60
        end_errand(frontier, ticket, Outcome(ticket.lease.id, Status.TIMED_OUT, ""))

    drain(frontier, time_out)
    assert frontier.now < 101 * 60
