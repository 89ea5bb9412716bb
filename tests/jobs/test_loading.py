import codecs
import json
import random
import re
from pathlib import Path

import pytest

import longline.jobs
from longline import JobError
from longline.jobs.loading import load

SEED = "seeds: [example.edu]\n"


def test_seeds_are_all_that_a_job_needs(write):
    job = load(write("news.yaml", SEED))
    assert (job.name, list(job.seeds), job.concurrency) == ("news", ["https://example.edu/"], 16)
    assert (job.queue.policy.name, job.queue.order.name, job.scope.max_depth) == (
        "url_hash",
        "breadth_first",
        100,
    )
    assert (job.fetch.timeout, job.fetch.max_size, job.politeness.connections) == (60, 50_000_000, 16)


@pytest.mark.parametrize("name", ["urls.txt", "./学校.CSV"])
def test_a_seed_file_is_not_taken_for_a_host(name):
    with pytest.raises(JobError, match=re.escape("`seeds: {file: NAME}`")):
        load({"seeds": name})
    assert list(load({"seeds": "example.edu/urls.txt"}).seeds) == ["https://example.edu/urls.txt"]


@pytest.mark.parametrize(
    "template", sorted(Path(longline.jobs.__file__).parent.glob("*.yaml")), ids=lambda file: file.stem
)
def test_templates_are_valid(template):
    assert next(iter(load(template).seeds)).startswith("https://example.edu/")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scope:\n  max_dept: 3", ':3: unknown key "max_dept" under scope; did you mean "max_depth"?'),
        ("limit: {pages: 3}", ':2: unknown key "limit"; did you mean "limits"?'),
        ("queue: {policy: urlhash}", ':2: unknown policy "urlhash"; did you mean "url_hash"?'),
        ("scope: {within: hosts}", ':2: scope.within cannot be "hosts"; did you mean "host"?'),
        ("\nconcurrency: 0", ':3: concurrency must be a whole number from 1 to 10,000, not "0"'),
        ("fetch: {timeout: soon}", ":2: fetch.timeout must be a duration"),
        ("scope:\n  exclude:\n    - ok\n    - '(a'", ":5: scope.exclude must be a regular expression"),
        ("limits: 100", ":2: limits must be a mapping"),
        ("limits: {pages:100}", 'put a space after the ":"'),
        ("seeds: [b.test]", ':2: "seeds" is given twice'),
        ("scope:\n\twithin: host", ":3: not valid YAML"),
        ("concurrency：4\nworkers: 2", "full-width"),
        ('scope: {include: ["\\d+"]}', "single quotes"),
        ("extract: [{links: {embed: true}}]", 'did you mean "embeds"?'),
        ("sites: [{politeness: {delay: 1s}}]", '"match" is missing under sites'),
        ("plugins: [nowhere.py]", "nowhere.py does not exist"),
        ("fetch: {contact: ${NO_SUCH_VARIABLE}}", ":2: the environment variable NO_SUCH_VARIABLE is not set"),
        ("delay: 2s", ':2: unknown key "delay"; it belongs under politeness'),
        ("pages: {match: a}", 'it belongs in an entry of rules, which starts with "- "'),
        ("write: [csv: out.csv]", ":2: write.csv takes no file name: it writes to csv/ in the job folder"),
        ("pages: [follow: true]", "give a selector, such as `a` for every link, not true"),
        ("scope:\n  exclude: *.pdf", "put a value that starts with *, @ or % in 'single quotes'"),
        ("write: [xml, xml]", 'the writer "xml" is listed twice'),
        ("extract: [{text: {before: lnks}}]", 'did you mean "links"?'),
        ("scope: {exclude: [‘/print/’]}", ":2: a value here is in curly quotes"),
        ("scope: {exclude: ['a'，'b']}", 'not the full-width "，"'),
        ("extract:\n  - text:\n      drop：nav", ':3: write ": " after "drop"'),
        ("limits:\n\u3000\u3000pages: 3", ":3: indent with plain spaces"),
        ('plugins: "lib\\new.py"', "single quotes"),
        ("news:\n  sources: a.test，b.test", "must be one URL"),
        ("plugins: [~nobody-here/a.py]", "does not exist"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(50)),
            "nested more than 40 levels",
        ),
        ("name: " + "[" * 50 + "]" * 50, "nested more than 40 levels"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)),
            "1,000,000 values",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_errors_say_what_and_where(write, text, message):
    with pytest.raises(JobError, match=re.escape(message)) as error:
        load(write("news.yaml", SEED + text))
    assert re.search(r"news\.yaml:\d+: ", str(error.value))


def test_values_are_read_by_their_option_not_by_yaml(write):
    job = load(
        write(
            "a.yaml",
            SEED + "Name: 2027\nscope: {Within: Domain, max-depth: '3', rules: [url_words: [no, 010]]}",
        )
    )
    assert (job.name, job.scope.within, job.scope.max_depth) == ("2027", "domain", 3)
    assert job.scope.rules[0].any == ["no", "010"]


def test_a_job_typed_on_a_chinese_windows_machine_means_what_a_plain_one_does(write):
    write("lists/urls.txt", "a.test")
    text = (
        "seeds: {file: lists\\urls.txt}\nscope: {within: ｐｒｅｆｉｘ, exclude: [/a/，/b/\xa0, '你好，世界']}"
    )
    job = load(write("a.yaml", text + "\nlimits: {pages: 100.0}"))
    assert (list(job.seeds), job.scope.within, job.limits.pages) == (["https://a.test/"], "prefix", 100)
    assert [each.source for each in job.scope.exclude] == ["/a/", "/b/", "你好，世界"]


def test_a_job_written_as_json_may_have_any_character(write):
    assert load(write("a.json", json.dumps({"name": "𠮷 news", "seeds": "a.test"}))).name == "𠮷 news"


def test_a_request_body_keeps_the_types_that_were_written(write):
    body = "[1, -2, 1.50, True, no, 010, '3', 0b_, 2027-01-04]"
    job = load(write("a.yaml", f"{SEED}pages: [{{follow: {{url: /api, body: {body}}}}}]"))
    assert job.extract[-2].rules[0].follow[0].body == [
        1,
        -2,
        1.5,
        True,
        "no",
        "010",
        "3",
        "0b_",
        "2027-01-04",
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_a_plugin_in_another_encoding_is_refused_with_the_cure(tmp_path, write, encoding):
    (tmp_path / "plug.py").write_bytes("word = '考研'".encode(encoding))
    with pytest.raises(JobError, match=r"plug\.py:\d: .* save it again with the encoding UTF-8"):
        load(write("a.yaml", SEED + "plugins: plug.py"))


def test_set_overrides_the_file_and_keeps_the_rest(write):
    file = write("a.yaml", SEED + "limits: {pages: 5, time: 1h}\nsites: [{match: a.test}]")
    job = load(file, ["limits.pages=10", "scope.exclude=[a, b]", "sites.0.politeness.delay=2s"])
    assert (job.limits.pages, job.limits.time, len(job.scope.exclude)) == (10, 3600, 2)
    assert job.sheets().of("http://www.a.test/").politeness.delay == 2
    with pytest.raises(JobError, match=r'--set limits\.page: unknown key "page"'):
        load(file, ["limits.page=1"])


def test_variables_come_from_the_environment_and_stay_out_of_errors(write, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret: [x")
    job = load(write("a.yaml", SEED + "fetch: {headers: {X-Key: ${TOKEN}, X-Plain: $${TOKEN}}}"))
    assert job.fetch.headers == {"X-Key": "s3cret: [x", "X-Plain": "${TOKEN}"}
    assert "s3cret" not in repr(job)
    with pytest.raises(JobError, match=r'not "\$\{TOKEN\}"'):
        load(write("b.yaml", SEED + "concurrency: ${TOKEN}"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_job_file_saved_by_notepad_is_read(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes("name: 考研\r\nseeds:\r\n  - a.test\r\n".encode(encoding))
    assert load(tmp_path / "a.yaml").name == "考研"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("urls.txt", "http://a.test/x,y\nb.test\n"),
        ("urls.txt", codecs.BOM_UTF8.decode() + "# seeds\r\n\r\n  http://a.test/x,y  # first\r\nb.test"),
        ("urls.txt", "网址\nhttp://a.test/x,y\nb.test\n"),
        ("urls.csv", 'Our sites\n\nname,URL\nA,"http://a.test/x,y"\n,\nB,b.test\n'),
        ("urls.csv", "url;rank\nhttp://a.test/x,y;1.5\nb.test;2\n"),
        ("urls.txt", "http://a.test/x,y\t甲\nb.test\t乙\n"),
        ("urls.txt", "http://a.test/x,y;;\nb.test;;\n"),
        ("urls.csv", 'Exported 4.1.2027\nurl,note\n"http://a.test/x,y",first\nb.test\n'),
        ("urls.csv", "04.01.2027;http://a.test/x,y\n#N/A;b.test\n05.01.2027;#REF!\n"),
    ],
)
def test_seed_files_are_read_as_people_save_them(write, name, content):
    write(name, content)
    assert list(load(write("a.yaml", f"seeds: {{file: {name}}}")).seeds) == [
        "http://a.test/x,y",
        "https://b.test/",
    ]


@pytest.mark.parametrize("line", ["https//a.test", "北大 https://a.test/", "https://a.test/x 北大"])
def test_mistyped_first_seed_is_not_taken_for_a_title_or_mended_by_a_guess(write, line):
    write("urls.txt", f"{line}\nb.test\n")
    with pytest.raises(JobError, match=r"urls\.txt:1: .* is not one http"):
        list(load(write("a.yaml", "seeds: {file: urls.txt}")).seeds)


def test_bad_line_of_a_seed_file_is_named(write):
    write("urls.txt", "a.test\n\nhtp://b.test\n")
    with pytest.raises(JobError, match=r'urls\.txt:3: "htp://b\.test" is not'):
        list(load(write("a.yaml", "seeds: {file: urls.txt}")).seeds)


def test_mangled_job_files_load_or_get_a_clear_error(tmp_path):
    chance = random.Random(1)
    original = (Path(longline.jobs.__file__).parent / "basic.yaml").read_text()
    pieces = [*"[]{}:,-&*!|>'\"#\n\t?%\x00", "<<", "---", "null", "${X}", "中"]
    errors = 0
    for _ in range(400):
        text = original
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 1, 12]) :]
        (tmp_path / "a.yaml").write_text(text)
        try:
            load(tmp_path / "a.yaml")
        except JobError as error:
            errors += 1
            assert "a.yaml" in str(error)
    assert errors > 100
