"""Starting the demo shop of the browser example, and allowing its origin."""

from urllib.parse import urlsplit

from rules_app.examples.web_shop.shop import WebShop
from rules_app.models import Agent

from .services import allow_origin, remove_origin


def open_web_shop(*, actor: str, agent: Agent, is_new: bool) -> WebShop | None:
    """Starts the shop, on its previous port if that is free. Does nothing if its origin has been removed."""
    listed = agent.origins.filter(demo=True).first()
    if not listed and not is_new:
        return None
    try:
        shop = WebShop(urlsplit(listed.origin).port or 0 if listed else 0)
    except OSError:
        shop = WebShop()
    if listed and listed.origin != shop.url:
        remove_origin(actor=actor, agent=agent, origin=listed.origin)
    allow_origin(actor=actor, agent=agent, origin=shop.url, demo=True)
    return shop
