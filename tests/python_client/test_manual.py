"""The examples in the client's documentation run as they stand."""

import re

import pytest
from memoryadmin_client import Client

from tests.cast import Api


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", ["memory Keep your answers short", "/link/"]),
        ("docs/tasks.md", ["True\nFalse"]),
        ("client/README.md", ["I live in Kazan."]),
        (
            "docs/client.md",
            ["I live in Kazan.", "/link/", "stale_version", "Lives in Perm", "2 ERROR"],
        ),
    ],
)
def test_the_examples_run(page, printed, live_server, acme, pytestconfig, monkeypatch, capsys):
    key = Api(acme, "agent", may_issue_review_links=True).secret
    monkeypatch.setenv("MEMORYADMIN_URL", live_server.url)
    monkeypatch.setenv("MEMORYADMIN_API_KEY", key)
    text = (pytestconfig.rootpath / page).read_text()
    text = text.replace("http://127.0.0.1:8000", live_server.url).replace("ma_…", key)
    names = {}

    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(compile(example, page, "exec"), names)
    for value in names.values():
        if isinstance(value, Client):
            value.close()

    output = capsys.readouterr().out
    assert [line for line in printed if line not in output] == []
