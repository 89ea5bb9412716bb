import random

from longline.core.lease import Lease
from longline.core.link import Link
from longline.engine import robots_texts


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
