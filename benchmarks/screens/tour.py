"""Every screen, and the way to it. The names in braces are those of `staging.places`."""

from dataclasses import dataclass
from enum import Enum, auto


class Condition(Enum):
    """Of the server, while a screen is looked at."""

    WORKER_STOPPED = auto()
    AUDIT_LOG_BROKEN = auto()
    DATABASE_CLOSED = auto()
    WITH_PROVIDER = auto()  # of single sign-on


@dataclass(frozen=True)
class Screen:
    name: str
    path: str
    viewer: str = "owner"
    drawer: str = ""  # a path that is opened over the page
    press: str = ""  # a selector
    shows: str = ""  # a selector that appears after the press
    status: int = 200  # of the last answer
    typed: str = ""  # into the drawer's field, before the press
    in_download: str = ""  # a file in the archive that the press downloads
    is_undone: bool = False  # by the toast's Undo, so that later screens find nothing changed
    is_foreign: bool = False  # Its markup is a library's, so only the console is checked.
    condition: Condition | None = None


def _pages(viewer: str, **paths: str) -> list[Screen]:
    return [Screen(name.replace("_", "-"), path, viewer) for name, path in paths.items()]


def _drawers(viewer: str, over: str, **paths: str) -> list[Screen]:
    return [Screen(name.replace("_", "-"), over, viewer, path) for name, path in paths.items()]


_LISTS = (
    *("overview", "search", "subjects", "memories", "threads", "consolidation", "contexts"),
    *("tasks", "operations", "playground", "evaluations", "imports", "exports", "audit", "health"),
)
_ERASABLE = ("memory", "message", "thread", "subject", "artifact", "context")
_SUBMIT = "#drawer-body form .button.primary"
_STOP_USING = ".memory form:has([value=expire]) button"
_UNDO = "[data-undo]"

SCREENS = [
    *_pages("owner", inbox="/", **{name: f"/{name}/" for name in _LISTS}),
    *_pages(
        "owner",
        search_results="/search/?q=Lisbon&subject=alice.sample",
        no_match="/memories/?q=zeppelin",
        subject="/subjects/{subject}/",
        memory="/memories/{memory}/",
        thread="/threads/{thread}/",
        thread_archived="/threads/{archived}/",
        graph="/threads/{graph}/",
        graph_checkpoints="/threads/{graph}/checkpoints/",
        graph_state="/threads/{graph}/state/",
        consolidation_run="/consolidation/{run}/",
        context="/contexts/{context}/",
        context_again="/contexts/{context}/try/",
        context_try="/contexts/try/?q=Lisbon&subject=alice.sample",
        task="/tasks/{task}/",
        task_journal="/tasks/{task}/journal/",
        artifacts="/tasks/artifacts/",
        artifact="/tasks/artifacts/{artifact}/",
        operation="/operations/{operation}/",
        playground_chat="/playground/{playground}/",
        evaluation="/evaluations/{evaluation}/",
        evaluation_new="/evaluations/new/",
        evaluation_compare="/evaluations/compare/?item={evaluation}&item={other_evaluation}",
        evaluation_trials="/evaluations/{evaluation}/trials/",
        evaluation_trial="/evaluations/{evaluation}/trials/{trial}/",
        saved_cases="/evaluations/cases/",
        saved_case="/evaluations/cases/{saved_case}/",
        import_preview="/imports/{preview}/",
        import_done="/imports/{imported}/",
        erasure_receipt="/erasures/{erasure}/",
        connect="/connect/",
        settings_keys="/settings/",
        settings_clients="/settings/clients/",
        settings_people="/settings/people/",
        settings_approval="/settings/approval/",
        settings_checks="/settings/checks/",
        settings_webhooks="/settings/webhooks/",
        settings_webhook="/settings/webhooks/{webhook}/",
        settings_danger="/settings/danger/",
    ),
    *_drawers(
        "owner",
        "/settings/danger/",
        memory_disputed="/memories/{disputed}/",
        memory_new="/memories/new/",
        memory_correct="/memories/{memory}/correct/",
        memory_supersede="/memories/{memory}/supersede/",
        memory_expire="/memories/{memory}/expire/",
        subject_merge="/subjects/{subject}/merge/",
        thread_assign="/threads/{thread}/assign/",
        thread_copy="/threads/{graph}/copy/",
        thread_prune="/threads/{graph}/prune/",
        message_edit="/threads/messages/{graph_message}/edit/",
        checkpoint="/checkpoints/{checkpoint}/",
        checkpoint_diff="/checkpoints/{checkpoint}/diff/",
        checkpoint_edit="/checkpoints/{checkpoint}/edit/?message=0",
        checkpoint_fork="/checkpoints/{checkpoint}/fork/",
        task_cancel="/tasks/{task}/cancel/",
        operation_conflict="/operations/{conflict}/",
        import_assign="/imports/{imported}/assign/",
        key_new="/settings/keys/new/",
        person_invite="/settings/people/invite/",
        person_role="/settings/people/{person}/",
        check_new="/settings/checks/new/",
        check_edit="/settings/checks/{check}/",
        webhook_new="/settings/webhooks/new/",
        webhook_edit="/settings/webhooks/{webhook}/edit/",
        account="/account/",
        workspace_new="/workspaces/new/",
        erase_task="/erase/task/{done_task}/",
        erase_operation="/erase/operation/{done_operation}/",
        erase_workspace="/settings/danger/erase/",
        **{f"erase_{kind}": f"/erase/{kind}/{{{kind}}}/" for kind in _ERASABLE},
    ),
    Screen("account-menu", "/settings/danger/", press=".account > summary", shows=".menu[open]"),
    Screen(
        "form-refused",
        "/settings/danger/",
        drawer="/workspaces/new/",
        press=_SUBMIT,
        typed="demo",
        status=409,
        shows="#drawer-body :is(.error, .notice.bad)",
    ),
    Screen("shortcuts", "/settings/danger/", press="[data-help]", shows="#help[open]"),
    Screen(
        "secret", "/subjects/{subject}/", press="[action$='/review-link/'] button", shows="#secret"
    ),
    Screen(
        "toast-corrected",
        "/settings/danger/",
        drawer="/memories/{memory}/correct/",
        typed="I moved to Sintra.",
        press=_SUBMIT,
        shows="[data-offer]",
        is_undone=True,
    ),
    Screen("other-workspace", "/memories/?workspace={empty}", status=404),
    *_pages(
        "member",
        my_memories="/me/",
        my_review="/review/",
        my_threads="/threads/",
        my_thread="/threads/{thread}/",
        my_privacy="/privacy/",
        my_excluded="/privacy/remembered/",
    ),
    *_drawers(
        "member",
        "/privacy/",
        my_memory="/memories/{memory}/",
        my_memory_new="/memories/new/",
        my_memory_correct="/memories/{memory}/correct/",
        my_topics="/privacy/topics/",
        my_erase_memory="/erase/memory/{memory}/",
        my_erase_everything="/erase/subject/{subject}/",
    ),
    Screen(
        "my-data",
        "/privacy/",
        "member",
        press="[action$='/download/'] button",
        in_download="my-data.html",
    ),
    Screen("toast-undo", "/me/", "member", press=_STOP_USING, shows=_UNDO, is_undone=True),
    Screen("forbidden", "/audit/", "member", status=403),
    *_pages("newcomer", empty_home="/", empty_inbox="/review/"),
    *_pages("newcomer", **{f"empty_{name}": f"/{name}/" for name in _LISTS}),
    Screen("first-key", "/connect/", "newcomer", press=".guide form button", shows="#secret"),
    *_pages("leaver", farewell="/erased/"),
    *_pages("stranger", sign_in="/signin/", forgot="/forgot/"),
    *_pages("stranger", link_invitation="{invitation}", link_reset="{reset}"),
    *_pages("owner", link_review="{review}"),
    Screen("link-spent", "/link/spent/", "stranger", status=410),
    Screen("not-found", "/nowhere/", "stranger", status=404),
    Screen(
        "api-docs",
        "/api/v1/docs/",
        "stranger",
        press=".opblock-summary-control",
        shows=".opblock-body",
        is_foreign=True,
    ),
    *(
        Screen(name, path, "stranger", status=status, condition=Condition.WITH_PROVIDER)
        for name, path, status in [
            ("provider-sign-in", "/signin/", 200),
            ("provider-invitation", "{invitation}", 200),
            ("provider-unreachable", "/signin/oidc/", 503),
        ]
    ),
    Screen("worker-stopped", "/health/", condition=Condition.WORKER_STOPPED),
    Screen("worker-stopped-member", "/privacy/", "member", condition=Condition.WORKER_STOPPED),
    Screen("broken", "/audit/", status=500, condition=Condition.AUDIT_LOG_BROKEN),
    Screen(
        "toast-failed",
        "/me/",
        "member",
        press=_STOP_USING,
        shows=".toast.failed",
        status=500,
        condition=Condition.AUDIT_LOG_BROKEN,
    ),
    Screen("unavailable", "/", status=503, condition=Condition.DATABASE_CLOSED),
]

# The other routes that answer a GET, by name.
NOT_SCREENS = {
    *("banner", "first-write", "checking"),  # parts of a page, which it polls for
    *("client", "download-artifact", "download-export"),  # files
    *("evaluation-report", "evaluation-hypotheses"),
    *("language", "oidc", "oidc-callback", "link-oidc"),  # redirects
}
