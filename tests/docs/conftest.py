import pytest

from tests.docs.examples import demo_pages
from tests.server import Site


@pytest.fixture(scope="package")
def demo_site():
    site = Site(demo_pages())
    yield site
    site.stop()
