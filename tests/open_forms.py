"""A form as it stands open in someone's browser."""

from urllib.parse import urljoin

from tests.fuzzing.markup import Page


class OpenForm:
    """The form on `page`, a path or an answer, that has the input or the target `having`."""

    def __init__(self, client, page, having):
        response = client.get(page) if isinstance(page, str) else page
        form = next(one for one in Page(response.text).forms if having in one.values or having == one.target)
        self.client, self.having = client, having
        self.url = urljoin(response.request["PATH_INFO"], form.target)
        self.values = {name: value for name, value in form.values.items() if name}

    def fill(self, **typed):
        """A double underscore stands for a hyphen, and None unticks."""
        self.values |= {name.replace("__", "-"): value for name, value in typed.items()}
        self.values = {name: value for name, value in self.values.items() if value is not None}
        return self

    def add_row(self, **cells):
        total = self.values["rows-TOTAL_FORMS"]
        number = int(total[0])
        total[0] = str(number + 1)
        return self.fill(**{f"rows-{number}-{name}": text for name, text in cells.items()})

    def send(self, **options):
        return self.client.post(self.url, self.values, **options)

    def shown_again(self, response):
        return OpenForm(self.client, response, self.having)
