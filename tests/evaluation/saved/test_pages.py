import io
import zipfile

from agents.evaluation.models import Evaluation
from tests.dashboard.pages import words
from tests.evaluation.saved.saving import corrected, saved
from tests.visitors import through_review_link, with_account


def test_an_operator_corrects_saves_edits_runs_and_deletes(acme, operator):
    desk, record = with_account(acme, "operator"), operator.remember("Drives a Ford")
    memory = f"/memories/{record['id']}/"
    save = f"{memory}save-case/"
    assert save not in desk.read(memory)
    assert "No saved cases yet" in desk.read("/evaluations/cases/")

    toast = desk.submit(f"{memory}correct/", version=1, statement="Drives a Fiat")
    assert save in toast.text
    assert save in desk.read(memory)
    assert "Saved as a case." in desk.submit(save, into="toasts").text
    assert "already" in desk.submit(save, into="toasts").text
    (case,) = operator.get("evaluation-cases/")["results"]
    page = f"/evaluations/cases/{case['id']}/"
    assert page in desk.read(memory)

    refused = desk.submit(page, question="Which car?", evidence="Opel", stale="Ford")
    assert (refused.status_code, "does not say “Opel”" in refused.text) == (400, True)
    desk.submit(page, question="Which car?", evidence="Fiat\r\n\r\na Fiat", stale="Ford")
    assert operator.get(f"evaluation-cases/{case['id']}/")["evidence"] == ["Fiat", "a Fiat"]
    assert "Which car? Drives a Ford → Drives a Fiat" in words(desk.read("/evaluations/cases/"))

    started = desk.post("/evaluations/cases/run/")
    run = Evaluation.objects.get(suite_name="corrections", cases=1)
    assert started.url == f"/evaluations/{run.id}/"
    desk.post(f"{page}delete/")
    assert save in desk.read(memory)

    tidied = corrected(operator, None, "plays chess", "Plays chess.")
    assert "nothing to check" in words(desk.read(f"/memories/{tidied['id']}/"))


def test_a_person_is_told_of_the_cases_about_them_and_is_offered_none(acme, operator):
    own = saved(operator, None, "Drives a Ford", "Drives a Fiat")
    saved(operator, "We open at 9", {"statement": "Opens at 8", "subject_id": None}, "Opens at 9")
    saved(operator, None, "Has a dog", "Has a cat", subject="bob")
    ann = through_review_link(acme, "ann")

    assert "Corrections saved for testing the agent 2" in words(ann.read("/privacy/"))
    with zipfile.ZipFile(io.BytesIO(ann.post("/privacy/download/").getvalue())) as download:
        assert "2 corrections are saved" in download.read("my-data.html").decode()
    toast = ann.submit(f"/memories/{own['memory_id']}/correct/", version=2, statement="Cycles")
    assert ("Corrected." in toast.text, "save-case" in toast.text) == (True, False)
