"""Rendering templates, and writing our own addresses."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from longline.core.terminal import printable
from longline.web.language import COOKIE, LANGUAGES, language_of

_YEAR = 365 * 24 * 3600


def render(request: Request, template: str, /, status_code: int = 200, **values: object) -> HTMLResponse:
    """Besides `values`, a template has `_`, `_n`, `path`, `own_address`, `language`, `settings` and `request`."""
    from longline.web.guard import has_session  # which itself renders addresses

    language = language_of(request)
    page = templates.get_template(template).render(
        request=request,
        settings=request.app.state.settings,
        language=language,
        signed_in=has_session(request),
        route=route_of(request),
        _=language.say,
        _n=language.count,
        path=partial(path, request),
        own_address=partial(own_address, request),
        **values,
    )
    response = HTMLResponse(page, status_code, {"vary": "Accept-Language, Cookie"})
    if request.query_params.get("lang") == language.code:
        response.set_cookie(COOKIE, language.code, _YEAR, path=path(request, "") or "/", httponly=True)
    return response


def path(request: Request, route: str, /, **query: object) -> str:
    """The address of one of our routes. Empty values are left out of the query."""
    given = urlencode({name: value for name, value in query.items() if value is not None and value != ""})
    return f"{request.app.state.settings.prefix}{quote(route)}{'?' if given else ''}{given}"


def own_address(request: Request, /, **changes: object) -> str:
    """The address of this page, with some of its query changed. It never holds the token."""
    kept = {name: value for name, value in request.query_params.items() if name not in ("token", "lang")}
    # Two slashes at the start would name another host.
    return path(request, "/" + route_of(request).lstrip("/"), **(kept | changes))


def route_of(request: Request) -> str:
    """The request's path, less the prefix."""
    whole, prefix = str(request.scope["path"]), request.app.state.settings.prefix
    return whole.removeprefix(prefix) if f"{whole}/".startswith(f"{prefix}/") else whole


def wants_json(request: Request) -> bool:
    return route_of(request).startswith(("/api/", "/metrics"))


def _is_web_url(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def _readable(url: str) -> str:
    """A URL as a browser's address bar shows it."""
    try:
        shown = unquote(url, errors="strict")
    except UnicodeDecodeError:
        return printable(url)
    return shown if shown.isprintable() else printable(url)


def _pieces(text: str, spans: Sequence[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """Text cut at the edges of its highlights, and whether each piece is one."""
    done = 0
    for start, end in spans:
        yield text[done:start], False
        yield text[max(done, start) : end], True
        done = max(done, end)
    yield text[done:], False


templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals["languages"] = list(LANGUAGES.values())
templates.filters |= {"readable": _readable, "pieces": _pieces}
templates.tests["web_url"] = _is_web_url
