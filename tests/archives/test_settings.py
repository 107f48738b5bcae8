"""What a workspace keeps, and for how long, is its admin's to say."""

import pytest

TIMES = ("context_days", "checkpoint_days", "archive_after_days")


def times(workspace):
    return [workspace[name] for name in TIMES]


def test_until_an_admin_says_so_no_checkpoint_is_deleted_and_no_thread_moved(agent):
    workspace = agent.get("workspace/")

    assert (workspace["name"], workspace["needs_approval"]) == ("acme", [])
    assert times(workspace) == [30, None, None]


def test_a_change_is_audited_and_touches_only_what_it_names(admin, outsider):
    admin.patch("workspace/", context_days=7, checkpoint_days=90, archive_after_days=365)

    assert times(admin.patch("workspace/", checkpoint_days=None)) == [7, None, 365]
    assert times(outsider.get("workspace/")) == [30, None, None]
    assert len(admin.get("audit/", action="workspace.configure")["results"]) == 2


def test_the_kinds_that_need_approval_make_a_record_wait(admin, agent):
    changed = admin.patch("workspace/", needs_approval=["agent_claim", "agent_claim"])

    assert changed["needs_approval"] == ["agent_claim"]
    assert agent.remember("Likes tea")["status"] == "proposed"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("context_days", None),
        ("context_days", 0),
        ("checkpoint_days", -1),
        ("archive_after_days", 36_501),
        ("archive_after_days", "a year"),
        ("needs_approval", ["human_edit"]),
        ("needs_approval", "inferred"),
        ("name", "other"),
    ],
)
def test_a_bad_setting_is_named_and_nothing_changes(admin, field, value):
    before = admin.get("workspace/")

    problem = admin.patch("workspace/", 400, **{"checkpoint_days": 5, field: value})

    assert problem["errors"][0]["field"].startswith(field)
    assert admin.get("workspace/") == before
