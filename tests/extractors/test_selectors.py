import pytest

from longline import JobError
from longline.jobs.loading import load
from longline.testing import run_page


@pytest.mark.parametrize(
    "field",
    [
        "//a[contain(., 'x')]",
        "//a[contains(.)]",
        "//a[@x and count(1)]",
        "//a[b[$name]]",
        "//a[x:b]",
        "//a[re:test(., '(')]",
        "a[rel=“next”]",
        "h1，h2",
        {"json": "lenght(rows)"},
        {"json": "rows[?contains(a)]"},
        {"json": "&a"},
    ],
    ids=str,
)
def test_a_selector_that_would_fail_only_on_a_page_is_refused_with_the_job(field):
    with pytest.raises(JobError, match=r"is not an? (XPath|JMESPath)|plain ASCII sign"):
        load({"seeds": "a.test", "pages": [{"fields": {"a": field}}]})


@pytest.mark.parametrize(
    "selector",
    [
        "//p[position() = last() and not(@x)]",
        "//p[. = 'b or [c' or 0]",
        "(//p)[2][has-class('k')and(1)]",
        "//p[re:test(., '^b')][count(../p) div 2 = 1]",
        "p:contains('b or'):not(:contains('“'))",
        "p:nth-last-child(2n+1)",
    ],
)
def test_a_sound_selector_passes(selector):
    page = run_page("<p>a<p class=k>b or [c", pages=[{"fields": {"a": selector}}])
    assert page.fields == {"a": "b or [c"}


def test_markup_that_a_page_hides_in_a_comment_can_be_read():
    rule = {"items": "//comment()", "fields": {"name": "b"}}
    assert run_page("<p><!-- <b>hidden</b> -->", pages=[rule]).records[0].fields == {"name": "hidden"}


def test_each_item_can_read_its_own_part_and_the_whole_page():
    fields = {"own": "./b", "shared": "//h1", "either": "//h2 | ./b"}
    page = run_page("<h1>T</h1><p><b>1</b><p><b>2</b>", pages=[{"items": "p", "fields": fields}])
    assert [list(record.fields.values()) for record in page.records] == [["1", "T", "1"], ["2", "T", "2"]]
