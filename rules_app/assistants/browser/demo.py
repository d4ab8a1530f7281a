"""Opening the demo shop of the browser's example."""

from urllib.parse import urlsplit

from rules_app.examples.web_shop.shop import WebShop
from rules_app.models import Agent

from .services import allow_origin, remove_origin


def open_web_shop(*, actor: str, agent: Agent, is_new: bool) -> WebShop | None:
    """Once someone has taken the shop's origin off the list, it stays off."""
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
