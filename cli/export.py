"""`longline export`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from longline.cli.piping import quiet_when_pipe_closes, warn
from longline.core.errors import FolderError, JobError
from longline.core.folder import JobFolder

if TYPE_CHECKING:
    from longline.core.contracts import Output

_BY_ENDING = {
    ".xml": "xml",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".db": "sql",
    ".sqlite": "sql",
}


@click.command()
@click.argument("directory", metavar="DIR")
@click.argument("target", default="-", metavar="[FILE|FOLDER|DATABASE-URL]")
@click.option(
    "-f",
    "--format",
    "name",
    metavar="WRITER",
    help="xml, jsonl, csv, markdown, sql or a plugin's.  [default: by the target, or else xml]",
)
@click.option("--set", "assignments", multiple=True, metavar="OPTION=VALUE", help="An option of that writer.")
@click.option("--history", is_flag=True, help="Also earlier versions, and pages that are gone.")
@click.pass_context
def export(
    ctx: click.Context,
    directory: str,
    target: str,
    name: str | None,
    assignments: tuple[str, ...],
    history: bool,
) -> None:
    """Write a crawl's present records as one file, as Markdown, or into a database.

    With no target, they go to standard output. Exits with 3 if a database refused rows.

    \b
    Examples:
      longline export crawls/news news.csv --set 'columns=[url, 标题]'
      longline export crawls/news -f jsonl | head
      longline export crawls/news notes -f markdown
      longline export crawls/news mysql://me@localhost/site --set table=notices
    """
    from longline.core.contracts import AppendingWriter
    from longline.writers.exporting import Export
    from longline.writers.sql.writer import SqlWriter

    folder = JobFolder(directory)
    records = Export(folder, lambda message: warn([message]), history=history)
    writer = _writer(name or _format_of(target), target, assignments)
    if isinstance(writer, SqlWriter):
        if history:
            raise click.UsageError("a table has one row for each record; export the history to a file")
        remarks = records.to_database(writer)
        warn(remark.text for remark in remarks)
        ctx.exit(3 * any(remark.alarm for remark in remarks))
    path = Path(target)
    if writer.name == "markdown":
        if history:
            raise click.UsageError(
                "Markdown has one file for each page; export the history in another format"
            )
        if target == "-":
            raise click.UsageError("name a folder for the Markdown files")
        records.to_markdown(path)
    elif not isinstance(writer, AppendingWriter) or type(writer).serialize is AppendingWriter.serialize:
        raise JobError(
            f"{writer.name} is made from responses, and {directory} stores only records. If the crawl wrote "
            f"WARC, use: longline run JOB --from-warc {directory} --dir NEW --set write={writer.name}"
        )
    elif target == "-" or (path.exists() and not path.is_file()):  # such as a pipe
        with quiet_when_pipe_closes(), click.open_file(target, "wb") as stream:
            records.to_file(writer, stream)  # type: ignore[arg-type]
            stream.flush()
        return
    else:
        if path.resolve().parent == (folder.path / "xml").resolve():
            raise FolderError(f"{path} is among the records themselves; export to another folder")
        draft = path.with_name(f".{path.name}.draft")  # so that a failure leaves an earlier export whole
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                records.to_file(writer, file)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    click.echo(
        f"Exported {records.count:,} record{'s' * (records.count != 1)} to {click.format_filename(path)}"
    )


def _format_of(target: str) -> str:
    if target == "-":
        return "xml"
    if name := "sql" if "://" in target else _BY_ENDING.get(Path(target).suffix.lower()):
        return name
    raise click.UsageError(
        f"cannot tell the format of {target}; end it in {', '.join(_BY_ENDING)}, or give --format"
    )


def _writer(name: str, target: str, assignments: tuple[str, ...]) -> "Output":
    from longline.core.contracts import Output
    from longline.jobs.binding import Binder
    from longline.jobs.loading import job_registry
    from longline.jobs.tree import from_python, from_yaml, override

    name = name.lower()
    options = (
        {"url": target if "://" in target else f"sqlite:///{target}"}
        if name == "sql" and target != "-"
        else {}
    )
    tree = from_python({name: options}, "export")
    for assignment in assignments:
        option, equals, value = assignment.partition("=")
        if not equals:
            raise click.UsageError(f'--set takes OPTION=VALUE, such as table=notices, not "{assignment}"')
        override(tree, [name, *option.split(".")], from_yaml(value, f"--set {option}", lines=False))
    writer: Output = Binder(job_registry(), Path()).bind(tree, Output, "export")
    return writer
