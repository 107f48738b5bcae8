from tests.cast import run_jobs
from tests.consolidation.derive.test_learning import finish, memories, refund
from tests.contexts.chats import ask, small_talk, store, user
from tests.dashboard.pages import link, words

GOAL = "Help me plan a <b>trip</b> to Porto."


def test_an_operator_follows_a_summarys_line_to_its_message(agent, staff, ann):
    stored = store(agent, [user(f"Hm. {GOAL}"), *small_talk(10)])
    run_jobs()
    path = f"/threads/{stored['thread']['id']}/"
    context = ask(agent, "And now?", thread_id="t1", limit=0, max_turns=1)

    page = staff.read(path)

    assert f"Goals {GOAL} User" in words(page)
    assert link(page, GOAL).endswith(f"#m-{stored['messages'][0]['uid']}")
    assert "Goals" not in words(ann.read(path))
    assert link(staff.read(f"/contexts/{context['id']}/"), GOAL).startswith(path)


def test_a_proposed_procedure_is_shown_whole_with_what_verified_it(agent, staff, ann):
    task, operation = refund(agent)
    finish(agent, task)
    path = f"/memories/{memories(agent, 'procedural')[0]['id']}/"

    card, page, own = words(staff.read("/")), staff.read(path), ann.read(path)

    for shown in (card, words(page), words(own)):
        assert "1. Call refund with order" in shown
        assert "refund returns a receipt with refund_id." in shown
        assert "Unverified" not in shown
    assert f'href="/tasks/{task["id"]}/"' in page
    assert f'href="/operations/{operation["id"]}/"' in page
    assert "/tasks/" not in own


def test_an_agents_own_reference_to_a_task_stays_unverified(agent, staff):
    task, _operation = refund(agent)
    finish(agent, task)

    claim = agent.remember("Refunds need no approval", evidence_ref=f"task:{task['id']}")

    assert "Unverified" in words(staff.read(f"/memories/{claim['id']}/"))
