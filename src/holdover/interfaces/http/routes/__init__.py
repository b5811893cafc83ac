"""Everything under /v1. To add routes, give a module a `router` and list it here."""

from holdover.interfaces.http.routes import memories, reviews, search, upkeep

ROUTERS = [memories.router, search.router, reviews.router, upkeep.router]
