"""The command line. Each command is a module, imported only when it is run."""

from longline.core.hooks import Offer, hookimpl, offers


@hookimpl
def longline_components() -> list[Offer]:
    return offers(
        "command",
        __name__,
        run="run:run",
        init="init:init",
        check="check:check",
        explain="explain:explain",
        report="report:report",
        rank="rank:rank",
        status="steering:status",
        pause="steering:pause",
        resume="steering:resume",
        stop="steering:stop",
        add="steering:add",
        plugins="plugins:plugins",
        grep="grep:grep",
        search="search:search",
        news="news:news",
        serve="serve:serve",
        export="export:export",
        compact="compact:compact",
        schema="schema:schema",
        **{"try": "try_page:try_page"},
        **{"import": "import_records:import_records"},
    )
