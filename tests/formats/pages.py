"""Importing through the console, as a browser would."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile


def upload(client, name, content, base=None):
    """The page that comes after the upload."""
    content = content.encode() if isinstance(content, str) else content
    data = {"file": SimpleUploadedFile(name, content), "base": base.pk if base else ""}
    return client.post("/agents/desk/", data, follow=True)


def make_draft(client, preview):
    seen = dict(re.findall(r'name="(digest|over)" value="(\w+)"', preview.content.decode()))
    assert "digest" in seen
    return client.post(preview.wsgi_request.get_full_path(), seen, follow=True)
