"""The site that `longline serve` runs: search and news for visitors, and a console for the operator.

`app.create_app(settings)` puts the parts together, and `server.run` serves it.

    settings      what the operator chose; a route asks for it with a parameter of type `Served`
    safety        what holds for every request: known Host, bounded size, a strict content policy
    guard         `operator_only`, the dependency that every router of the console carries
    problems      any error as a page or, under /api, as JSON. Only the operator is shown the server's paths
    pages         `render(request, template, **values)`, with `addresses`, `paging` and the filters in `showing`
    language      English or Chinese. English text is the key into translations/*.zh.toml
    desks         the scanner's service, which merges the queries of all visitors into shared passes
    scanners      the one set of processes behind the desks
    damage        the folders that cannot be read just now, which search and news go on without
    search        the search page and its API
    news          the news reader, feeds and API, over the `newsstand` that merges the folders' logs
    console       the operator's pages, API and metrics

Each of the last three has routers, which `app` includes. Templates extend base.html, and take their colours
and sizes from the tokens at the top of static/site.css. The content policy admits no inline script or style and
nothing from other hosts. Crawled text is escaped by the templates, and a crawled URL becomes a link only through
the `outward` macro. Write addresses as `path("/news", page=2)`, since the site may be served under a prefix.
"""
