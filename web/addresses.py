"""Our own addresses, which may lie under a prefix."""

from urllib.parse import quote, urlencode

from fastapi import Request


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
