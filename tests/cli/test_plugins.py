import re

import pytest

from tests.crawls import command


@pytest.fixture
def job(write):
    write(
        "plug.py",
        '''
        import longline

        class Range(longline.Options):
            least: int

        class Price(longline.Extractor):
            """Reads prices. It is quick."""
            name = "price"
            css: str = "b"
            """Where."""
            range: Range | None = None
            def extract(self, page): pass

        class Unfit(longline.Rule):
            name = "unfit"
            def judge(self): pass

        class Nameless(longline.Rule): pass
        ''',
    )
    return write("job.yaml", "plugins: plug.py")


def words(done):
    return " ".join(done.stdout.split())


def test_every_kind_is_listed_with_a_jobs_own_components_and_what_is_wrong_with_them(job):
    done = command("plugins", job)
    assert {"rule", "policy", "extractor", "writer", "command"} <= set(re.findall(r"(?m)^\w+", done.stdout))
    assert "breadth_first Pages nearest the seeds first." in words(done)
    assert "price Reads prices. [plug.py]" in words(done)
    assert "must define `def judge(self, link)`" in words(done)
    assert "the class Nameless has no name" in done.stderr


def test_one_kind_can_be_listed():
    assert re.findall(r"(?m)^\w+", command("plugins", "Policies").stdout) == ["policy"]


def test_a_components_options_are_shown_with_types_defaults_and_nested_groups(job):
    shown = words(command("plugins", job, "price"))
    assert "css Where. [text; default: b]" in shown
    assert "extractor.price.range: least [whole number; required]" in shown


def test_an_unknown_name_gets_a_suggestion():
    done = command("plugins", "documnts")
    assert done.returncode == 2
    assert 'did you mean "documents"?' in done.stderr


def test_a_broken_installed_plugin_is_reported_and_stops_nothing(write, tmp_path):
    write("bad-1.dist-info/METADATA", "Name: bad\nVersion: 1")
    write("bad-1.dist-info/entry_points.txt", "[longline]\nbad = no_such_module")
    done = command("plugins", env={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 0
    assert 'the installed plugin "bad" failed to load' in done.stderr


def test_an_exception_in_an_installed_command_is_one_line_that_names_its_place(write, tmp_path):
    write("tally-1.dist-info/METADATA", "Name: tally\nVersion: 1")
    write("tally-1.dist-info/entry_points.txt", "[longline]\ntally = tally_plugin")
    file = write("tally_plugin.py", "import click\n@click.command()\ndef tally():\n    {}['pages']\n")
    done = command("tally", env={"PYTHONPATH": str(tmp_path)})
    assert done.stderr == f"longline: {file}:4: the command \"tally\" failed: KeyError: 'pages'\n"
    assert done.returncode == 2
    assert "No such option" in command("tally", "--all", env={"PYTHONPATH": str(tmp_path)}).stderr
