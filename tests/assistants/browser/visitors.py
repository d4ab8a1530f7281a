"""A browser session that a test drives. One browser serves a module, and every server is the test's own."""

from concurrent.futures import ThreadPoolExecutor

from rules_app.assistants.browser.allowlist import Allowlist
from rules_app.assistants.browser.command_runner import Command, run_command
from rules_app.assistants.browser.session import Memory, Session
from tests.assistants.browser.sites import number_of


class Visitor:
    def __init__(self):
        self.thread, self.session = ThreadPoolExecutor(1), Session(Allowlist(frozenset(), {}), Memory())

    def within(self, work, *arguments):
        return self.thread.submit(work, *arguments).result(120)

    def ask(self, *parts):
        return self.within(run_command, self.session, Command(*parts), 40)

    def act(self, path, effect=False, **params):
        told = self.ask("action", path, params, effect)
        self.page = told.result["page"]
        return told

    def visit(self, html):
        self.site.pages["/"] = html
        assert self.act("/open", url=self.site.url).status == "succeeded"

    def facts(self, label):
        return self.ask("lookup", f"/elements/{number_of(self.page, label)}").result

    def judged(self, label):
        return {"element": number_of(self.page, label), "fingerprint": self.facts(label)["fingerprint"]}

    def use(self, path, label, effect=False, **params):
        return self.act(path, effect, **self.judged(label), **params)

    def script(self, source):
        """Runs as the page's own."""
        return self.within(lambda: self.session.tab.page.evaluate(source))
