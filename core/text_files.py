"""Reading the text files that users hand us: job files, seed lists, terms."""

import codecs
import functools
import io
from collections.abc import Iterator
from pathlib import Path

from longline.core.errors import LonglineError

LONGEST_LINE = 16_000_000  # characters


def read_lines(path: Path, error: type[LonglineError], longest: int = LONGEST_LINE) -> Iterator[str]:
    """The lines of a file, without their ends. It is UTF-8, or UTF-16 as Notepad and Excel save "Unicode"."""
    try:
        with path.open("rb") as raw:
            utf16 = raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            text = io.TextIOWrapper(raw, encoding="utf-16" if utf16 else "utf-8-sig")
            for line in iter(functools.partial(text.readline, longest + 1), ""):
                if len(line := line.removesuffix("\n")) > longest:
                    raise error(
                        f"{path} has a line of more than {longest:,} characters; is it the right file?"
                    )
                yield line
    except OSError as problem:
        raise error(f"cannot read {path}: {problem.strerror}") from None
    except UnicodeError:
        raise error(f"{path} is not UTF-8 text; save it again with the encoding UTF-8") from None
