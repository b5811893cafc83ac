"""Everything under /v1. To add routes, give a module a `router` and list it here."""

from holdover.interfaces.http.routes import export, memories, relay, reviews, search, team, tidying, upkeep

ROUTERS = [module.router for module in (memories, search, reviews, team, upkeep, tidying, export, relay)]
