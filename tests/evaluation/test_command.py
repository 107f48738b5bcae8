import json
import os
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from agents.access.models import Workspace
from agents.core import limits
from agents.evaluation.management.outputs import Output
from agents.evaluation.metrics import Metric
from agents.evaluation.models import Evaluation, Trial
from agents.evaluation.running import job
from agents.evaluation.running.player import Player
from agents.evaluation.thresholds import Threshold
from agents.inference import embedder, states
from agents.jobs import runner
from agents.jobs.kinds import Failure
from agents.jobs.models import Job
from benchmarks.server import reserved_port
from tests.evaluation.runs import MOVED, evaluated, suite_of
from tests.evaluation.scripted import Parts
from tests.evaluation.sending import SUITE
from tests.loopback import Loopback
from tests.running import Instance


@pytest.fixture
def here(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.yaml").write_bytes(SUITE)
    return tmp_path


def evaluate(line):
    """The exit status, and the last words of a command that fails."""
    try:
        call_command("evaluate", *line.split())
    except CommandError as error:
        return error.returncode, str(error)
    return 0, ""


def written():
    return json.loads(Path("report.json").read_text())


def write_questions(scenarios):
    """A suite with nothing to remember, which is quick."""
    steps = [{"ask": "Who?", "abstain": True}]
    Path("suite.yaml").write_text(json.dumps({"scenarios": scenarios * [{"steps": steps}]}))


def scratches():
    return Workspace.with_hidden.exclude(host_id=None)


@pytest.mark.long
def test_it_runs_on_new_data_with_no_instance_and_no_way_to_get_the_embedder():
    no_hub = {
        "MEMORYADMIN_EMBEDDER": "acme/none",
        "HF_ENDPOINT": f"http://127.0.0.1:{reserved_port()}",
    }
    with closing(Instance(environment=no_hub)) as idle:
        result = idle.run("evaluate", "--first", 1, "--json", "-")

    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["status"], report["suite"]["name"]) == ("done", "builtin")
    assert list(report["arms"]) == ["baseline", "summary", "memory", "oracle"]
    assert [caveat["code"] for caveat in report["caveats"]] == ["no_embedder", "no_llm"]
    assert "could not be downloaded" in result.stderr
    assert "by words alone" in result.stderr


def test_thresholds_set_the_exit_status_and_the_report_is_written_all_the_same(here, capsys):
    Path("report.json").write_text("from an earlier run")
    met, unmet = "--min memory.retrieval.found=0.5", "--max baseline.misses.not_found=0"
    unmeasured = "--max memory.answers.duplicate_actions=1"

    status = evaluate(f"suite.yaml --json report.json --contexts {met} {unmet} {unmeasured}")

    report, lines = written(), [" ".join(x.split()) for x in capsys.readouterr().out.split("\n")]
    assert status == (3, "1 of 3 thresholds failed.")
    assert [(t["value"], t["outcome"]) for t in report["thresholds"]] == [
        (0.5, "passed"),
        (1, "failed"),
        (None, "not_measured"),
    ]
    assert report["faulty_trials"][0]["context"]["messages"]
    assert {
        "All evidence found 2 0% [0, 66] 0% [0, 66] 50% [9, 91] 100% [34, 100]",
        "Right answers" + 4 * " not measured",
        "Not found 1 1 0 0",
        "cat not_stored What is my cat called?",
        "Model-labelled.",
        "FAILED baseline.misses.not_found It is 1, and must be at most 0.",
    } - set(lines) == set()
    assert sorted(path.name for path in here.iterdir()) == ["report.json", "suite.yaml"]
    assert Evaluation.objects.get().workspace.name == "default"

    again = f"--resume {report['id']} {met}"
    assert evaluate(f"{again} {unmeasured}") == (4, "1 of 2 thresholds could not be measured.")
    assert evaluate(again) == (0, "")
    assert Trial.objects.count() == 8


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("bultin", "Did you mean “builtin”?"),
        (".", "not a regular file"),
        ("empty.yaml", "not a suite"),
        ("suite.yaml --json missing/report.json", "can't be written: No such file"),
        ("suite.yaml --json .", "is a folder"),
        ("suite.yaml --json ./suite.yaml", "a file of their own"),
        ("suite.yaml --json - --hypotheses -", "a file of their own"),
        ("suite.yaml --repeats 0", "--repeats: Give a number from 1 to 10."),
        ("suite.yaml --arms memry", "--arms: Choose at least one of"),
        ("suite.yaml --min memory.retrieval.fuond=1", "Did you mean memory.retrieval.found?"),
        ("suite.yaml --arms memory --min memory.gain.found=0", "needs the arm baseline"),
        ("suite.yaml --min memory.categories.hom.found=1", "Did you mean home?"),
        ("suite.yaml --hypotheses h.jsonl", "needs answers"),
        ("suite.yaml --hypotheses h.jsonl --arms oracle", "this run's arms: oracle"),
        (f"--resume {32 * '0'}", "No evaluation has this id."),
        (f"--resume {32 * '0'} --repeats 2", "keeps its suite, workspace and options"),
    ],
)
def test_what_is_wrong_is_refused_before_the_run_and_nothing_is_kept(here, line, told):
    Path("empty.yaml").touch()

    assert told in evaluate(line)[1]
    assert not Workspace.with_hidden.exists()
    assert len(list(here.iterdir())) == 2


def test_a_run_that_was_killed_in_a_background_job_resumes_with_no_instance(acme, monkeypatch):
    def kill(job_id):
        Job.objects.filter(id=job_id).update(status="running", claim=job_id)
        raise SystemExit

    with monkeypatch.context() as killed:
        killed.setattr(runner, "run", kill)
        with pytest.raises(SystemExit):
            evaluated(acme.id, suite_of(MOVED[1:]), arms=["baseline"])
    monkeypatch.setattr(job, "_PAUSE_SECONDS", None)  # To wait for a sweep would be to hang.

    assert evaluate(f"--resume {Evaluation.objects.get().id}") == (0, "")
    assert not scratches()


def test_a_run_that_stops_leaves_a_report_and_no_scratch_and_can_be_resumed(here, monkeypatch):
    mishaps = iter([None, KeyboardInterrupt(), Failure("No.", final=True), None])
    finish = Player._finish

    def finish_or_not(player):
        if mishap := next(mishaps):
            raise mishap
        finish(player)

    def left():
        report = written()
        scenarios = report["arms"]["baseline"]["cost"]["build_ms"]["n"]
        return report["status"], scenarios, scratches().count()

    monkeypatch.setattr(Player, "_finish", finish_or_not)
    write_questions(2)

    with pytest.raises(KeyboardInterrupt):
        evaluate("suite.yaml --arms baseline --json report.json")
    assert left() == ("cancelled", 1, 0)

    resume = f"--resume {written()['id']}"
    assert evaluate(f"{resume} --json report.json") == (
        5,
        f"The run failed: No. To go on, use {resume}",
    )
    assert left() == ("failed", 1, 0)

    assert evaluate(f"{resume} --json report.json") == (0, "")
    assert left() == ("done", 2, 0)
    assert not Job.objects.exists()


def test_every_figure_that_is_listed_can_be_given_a_threshold(capsys):
    with pytest.raises(SystemExit, match="0"):
        evaluate("--list")

    words = capsys.readouterr().out.split()
    figures = [word.replace("ARM", "memory") for word in words if word.startswith("ARM.")]
    keys = {Threshold.parse("min", f"{figure}=1").keys[1:3] for figure in figures}
    assert keys > {(metric.group, metric.key) for metric in Metric}
    assert "builtin" in words


def test_an_embedder_that_stalls_or_refuses_is_left_out(here, monkeypatch, settings, capsys):
    line = "suite.yaml --arms baseline --json report.json"
    write_questions(1)
    with monkeypatch.context() as patch:
        stalled = states.State("loading", progress=0.5)
        off = states.State("off")
        patch.setattr(embedder, "state", lambda: off if settings.EMBEDDER == "off" else stalled)
        patch.setattr(limits, "EVALUATION_MODEL_SILENCE", timedelta())
        settings.EMBEDDER = "acme/slow"
        assert evaluate(line) == (0, "")
    assert "stalled" in capsys.readouterr().err

    with Loopback(lambda _: (401, {})) as endpoint:
        settings.EMBEDDER, settings.EMBEDDER_MODEL = f"{endpoint.url}/v1", "closed"
        assert evaluate(line) == (0, "")
    assert "The embedder can't be used." in capsys.readouterr().err
    assert written()["caveats"][0]["code"] == "no_embedder"


def test_with_an_llm_it_reports_answers_and_writes_hypotheses(here, scripted_llm, capsys, operator):
    Parts(scripted_llm, lambda _messages: "In Пермь.")

    status = evaluate(
        "suite.yaml --workspace acme --arms memory --json - --hypotheses h.jsonl "
        "--min memory.answers.success=50%"
    )

    out, err = capsys.readouterr()
    report = json.loads(out)
    assert (status, report["answered"], "not measured" in err) == ((0, ""), True, False)
    assert report["faulty_trials"][0]["reply"]["is_right"] is False
    assert [json.loads(line) for line in Path("h.jsonl").read_text().splitlines()] == [
        {"question_id": case, "hypothesis": "In Пермь."} for case in ("city", "cat")
    ]
    download = operator.send("GET", f"evaluations/{report['id']}/hypotheses/")
    assert download.getvalue() == Path("h.jsonl").read_bytes()


def test_a_file_is_written_whole_or_not_at_all_and_a_pipe_stays_a_pipe(tmp_path):
    def cut_short():
        yield b"half"
        raise KeyboardInterrupt

    file, link, pipe = (tmp_path / name for name in ("file", "link", "pipe"))
    link.symlink_to(file)
    Output(link).write([b"whole"])
    with pytest.raises(KeyboardInterrupt):
        Output(link).write(cut_short())
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        Output(pipe).write([b"piped"])

        assert (file.read_bytes(), reader.read()) == (b"whole", b"piped")
    assert set(tmp_path.iterdir()) == {file, link, pipe}
