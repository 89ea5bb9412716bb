"""Rendering templates, and writing our own addresses."""

from datetime import datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlencode

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from longline.web import showing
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


templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals["languages"] = list(LANGUAGES.values())
templates.filters |= {
    "local": datetime.astimezone,
    "kind": showing.kind,
    "pieces": showing.pieces,
    "readable": showing.readable,
    "spelled": showing.spelled,
}
templates.tests["web_url"] = showing.is_web_url
