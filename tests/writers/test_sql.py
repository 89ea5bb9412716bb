import json
import sys
import threading

import pytest

from longline import JobError
from longline.writers.sql.writer import database_url
from tests.crawls import command, wait_until
from tests.server import links
from tests.writers.databases import Sqlite
from tests.writers.items import items


def sql(database, **options):
    return [{"sql": {"url": database.url, **options}}]


def alarms(crawled):
    return [remark.text for remark in crawled.summary.remarks if remark.alarm]


def parsed(value):
    return json.loads(value) if isinstance(value, str) else value


def test_fields_become_typed_columns_and_a_second_run_adds_nothing(serve, crawl_items, database):
    fields = {
        "名称": "考研😀 100%s'); --",
        "price": 12.5,
        "order": 3,
        "day": "2027-01-04",
        "methods": [{"名": "a"}],
    }
    site = serve(
        {"/": items(fields, to=["/A", "/a"]), "/A": items({"order": 1}, {"order": 2}), "/a": items({})}
    )
    for refresh in (False, False, True):
        assert not alarms(crawl_items(site, write=sql(database), refresh=refresh))
        assert database("SELECT count(*) FROM pages") == [(4,)]
    ((name, price, day, methods),) = database("SELECT 名称, price, day, methods FROM pages WHERE price > 12")
    assert (name, price, str(day), parsed(methods)) == (fields["名称"], 12.5, "2027-01-04", [{"名": "a"}])


def test_sql_alone_is_a_file_in_the_job_folder_and_brings_the_store(serve, crawl):
    crawled = crawl(serve({"/": "<title>通知</title>text"}), write=["sql"])
    (crawled.folder / "sql/records.db").rename(crawled.folder / "test.db")
    assert Sqlite(crawled.folder).new_database()("SELECT title, text FROM pages") == [("通知", "text")]
    assert crawled.paths == ["/"]


def test_a_field_named_url_in_capitals_leaves_the_pages_own_a_column(serve, crawl_items, database):
    site = serve({"/": items({"URL": "elsewhere"})})
    crawl_items(site, write=sql(database))
    assert database("SELECT url, page_url FROM pages") == [("elsewhere", f"{site.url}/")]


def test_changed_rows_are_updated_and_columns_widen(serve, crawl_items, database):
    site = serve({"/": items({"price": 12, "code": 7, "flag": True})})
    crawl_items(site, write=sql(database))
    site.pages["/"] = items({"price": 12.5, "code": "A7", "flag": 2, "Title": "new", "extra": "x"})
    assert not alarms(crawl_items(site, write=sql(database)))
    assert database("SELECT price, code, flag, title, extra FROM pages") == [(12.5, "A7", 2, "new", "x")]


def test_insert_only_keeps_the_users_edits(serve, crawl_items, database):
    site = serve({"/": items({"n": "a", "v": "old"})})
    crawl_items(site, write=sql(database, key="n", update=False))
    database("UPDATE pages SET v = 'edited'")
    site.pages["/"] = items({"n": "b", "v": "new"}, {"n": "a", "v": "new"})
    crawl_items(site, write=sql(database, key="n", update=False))
    assert database("SELECT n, v FROM pages ORDER BY n") == [("a", "edited"), ("b", "new")]


def test_pages_that_turn_by_post_do_not_overwrite_each_other(serve, crawl_items, database):
    site = serve(
        {"/": "<button>1</button><button>2</button>", "/list": lambda r: items({"n": int(r.body)}, {"n": 0})}
    )
    crawl_items(site, write=sql(database))
    assert database("SELECT n FROM pages ORDER BY n") == [(0,), (0,), (1,), (2,)]


def test_rows_are_marked_gone_but_not_when_they_only_moved(serve, crawl_items, database):
    site = serve(
        {
            "/": items({"n": "a"}, {"n": "b"}, to=["/2", "/3"]),
            "/2": items({"n": "c"}),
            "/3": items({"n": "d"}),
        }
    )
    job = {"write": sql(database, key="n", gone="gone"), "refresh": True}
    crawl_items(site, **job)
    site.pages |= {"/": items({"n": "a"}), "/2": items({"n": "b"}), "/3": None}
    crawl_items(site, **job)
    assert database("SELECT n FROM pages WHERE gone IS NOT NULL ORDER BY n") == [("c",), ("d",)]
    site.pages["/3"] = items({"n": "d"})
    crawl_items(site, **job)
    assert database("SELECT n FROM pages WHERE gone IS NULL ORDER BY n") == [("a",), ("b",), ("d",)]


def test_fields_map_onto_an_existing_table_that_has_no_unique_index(serve, crawl_items, database):
    database(
        f"CREATE TABLE posts (id {database.server.serial}, link VARCHAR(200), subject VARCHAR(50), added INTEGER,"
        " views INTEGER NOT NULL DEFAULT 5, status VARCHAR(9) DEFAULT 'draft')"
    )
    database("INSERT INTO posts (link, subject) VALUES ('mine', 'mine')")
    site = serve(
        {
            "/": links("/a", "/A"),
            "/a": items({"名": "a"}),
            "/A": items({"名": "A", "time": "1970-01-01T08:01+08:00"}),
        }
    )
    job = {"names": ["名", "time", "n"], "refresh": True}
    columns = {"link": "url", "Subject": "名", "added": "time", "views": "n"}
    crawl_items(site, write=sql(database, table="posts", columns=columns), **job)
    site.pages["/a"] = items({"名": "changed"})
    assert not alarms(crawl_items(site, write=sql(database, table="posts", columns=columns), **job))
    assert sorted(database("SELECT subject, added, views, status FROM posts")) == [
        ("A", 60, 5, "draft"),
        ("changed", None, 5, "draft"),
        ("mine", None, 5, "draft"),
    ]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ("url TEXT", {}, 'has no column "name"'),
        ("name TEXT", {}, "set `key`"),
        ("url TEXT, name TEXT", {"key": "nme"}, 'did you mean "name"'),
        ("url TEXT, name TEXT, owner INTEGER NOT NULL", {}, 'requires "owner"'),
        ("url TEXT, name TEXT", {"columns": {"name": "nme"}}, 'no field "nme"'),
    ],
)
def test_a_table_that_does_not_fit_is_refused_before_the_crawl(
    serve, crawl_items, database, columns, options, message
):
    database(f"CREATE TABLE pages ({columns})")
    site = serve({"/": items({"name": "a"})})
    with pytest.raises(JobError, match=message):
        crawl_items(site, names=["name"], write=sql(database, **options))
    assert not site.requests


def test_refused_rows_are_kept_and_sent_once_the_table_is_mended(serve, crawl_items, database):
    database("CREATE TABLE pages (name VARCHAR(3) CHECK (length(name) < 4), n INTEGER)")
    site = serve(
        {"/": items({"name": "ok", "n": 1}, {"name": "too long", "n": 2}, {"name": "x", "n": 2.5}, {"n": 4})}
    )
    crawled = crawl_items(site, write=sql(database, key="name"))
    assert "3 refused" in alarms(crawled)[0]
    kept = [json.loads(line) for line in (crawled.folder / "sql/refused.jsonl").read_text().splitlines()]
    assert [row["record"]["fields"]["n"] for row in kept] == [2, 2.5, 4]
    assert database("SELECT name FROM pages") == [("ok",)]
    database("DROP TABLE pages")
    database("CREATE TABLE pages (name TEXT, n REAL)")
    assert "1 refused" in alarms(crawl_items(site, write=sql(database, key="name")))[0]
    assert {("too long",), ("x",)} <= set(database("SELECT name FROM pages"))


def test_items_of_one_page_never_overwrite_each_other_in_a_table_keyed_by_url(serve, crawl_items, database):
    database("CREATE TABLE pages (url TEXT, n INTEGER)")
    crawled = crawl_items(serve({"/": items({"n": 1}, {"n": 2})}), write=sql(database))
    assert "set `key`" in alarms(crawled)[0]


@pytest.mark.parametrize(("plain", "rows"), [(False, 1), (True, 2)])
def test_in_a_job_with_fields_a_page_with_none_is_a_row_only_on_request(
    serve, crawl_items, tmp_path, plain, rows
):
    database = Sqlite(tmp_path).new_database()
    crawl_items(serve({"/": items({"n": 1}, {})}), names=["n"], write=sql(database, plain=plain))
    assert database("SELECT count(*) FROM pages") == [(rows,)]


def test_a_dropped_table_is_filled_again(serve, crawl, database):
    site = serve({"/": links("/a"), "/a": "a"})
    crawl(site, write=sql(database))
    database("DROP TABLE pages")
    crawl(site, write=sql(database, match="/a$"))
    assert database("SELECT text FROM pages") == [("a",)]


@pytest.mark.parametrize("kind", ["mariadb", "postgresql"])
def test_a_restart_is_waited_out_and_a_longer_outage_is_made_up_by_the_next_run(serve, crawl, request, kind):
    server = request.getfixturevalue(kind)
    database = server.new_database()
    restart = threading.Timer(0.5, server.start)

    def restarting(request):
        wait_until(lambda: database("SELECT count(*) FROM pages") == [(1,)])
        server.stop()
        restart.start()
        return "a"

    site = serve({"/": links("/a"), "/a": restarting})
    assert not alarms(crawl(site, write=sql(database)))
    restart.join()
    assert database("SELECT count(*) FROM pages") == [(2,)]
    site.pages |= {"/": links("/b"), "/b": lambda request: server.stop() or "b"}
    try:
        assert "run again" in alarms(crawl(site, write=sql(database, patience="0s")))[0]
    finally:
        server.start()
    crawl(site, write=sql(database))
    assert database("SELECT count(*) FROM pages") == [(3,)]


def test_a_wrong_password_is_reported_and_not_shown(serve, mariadb, tmp_path):
    url = mariadb.url("mysql").replace("root@", "root:se@cr/et#@")
    done = command("run", serve({}).url, "--dir", tmp_path / "job", "--set", f"write=[sql: '{url}']")
    assert done.returncode == 2
    assert "Access denied" in done.stderr
    assert "cr/et" not in done.stderr


def test_a_password_may_be_typed_plain_or_escaped():
    assert (
        database_url("MySQL://u:p@ss@h/d")
        == database_url("mysql://u:p%40ss@h/d")
        == "mysql+pymysql://u:p%40ss@h/d"
    )


def test_a_missing_driver_is_named_when_the_job_is_loaded(crawl, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    with pytest.raises(JobError, match=r"pymysql is not installed; .* pip install '\.\[sql\]'"):
        crawl("http://127.0.0.1/", write=[{"sql": "mysql://127.0.0.1/db"}])
