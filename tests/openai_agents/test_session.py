from pathlib import Path

import pytest
from django.utils.html import strip_tags

from tests import canary
from tests.cast import run_jobs
from tests.openai_agents.environment import run_beside_the_sdk
from tests.visitors import with_account


@pytest.mark.long
def test_the_sdks_sessions_are_kept_shown_and_remembered(
    live_server, acme, agent, operator, pytestconfig
):
    """The scenarios share one process, since the SDK takes seconds to import."""
    ended = run_beside_the_sdk(
        Path(__file__).with_name("scenarios.py"),
        MEMORYADMIN_URL=live_server.url,
        MEMORYADMIN_API_KEY=agent.secret,
        OPERATOR_KEY=operator.secret,
        CANARY=canary.CANARY,
        PAGE=str(pytestconfig.rootpath / "docs/openai-agents.md"),
    )
    assert ended.returncode == 0, ended.stderr
    run_jobs()

    assert ended.stdout == "In Kazan.\n"
    assert agent.statements(subject_id="ann") == ["I live in Perm"]
    assert canary.in_tables() == set()
    [thread] = agent.get("threads/", thread_id="talk")["results"]
    page = strip_tags(with_account(acme, "reader").read(f"/threads/{thread['id']}/"))
    shown = ("I live in Perm.", "look", "Nothing in the shed", "All well.")
    assert [text for text in shown if text not in page] == []
