"""The calls for evaluations, against a live server."""

import re

import memoryadmin_client as ma
import pytest
from memoryadmin_client import _polling

from tests.evaluation.sending import SUITE
from tests.python_client.test_imports import worked_meanwhile


def test_an_evaluation_is_run_as_the_manual_has_it(
    client, pytestconfig, tmp_path, monkeypatch, capsys
):
    manual = (pytestconfig.rootpath / "docs/client.md").read_text()
    example = re.search(r"## Evaluations\n.*?```py\n(.*?)```", manual, re.DOTALL)[1]
    (tmp_path / "suite.yaml").write_bytes(SUITE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_polling, "Pause", worked_meanwhile)

    exec(example, {"client": client})

    assert capsys.readouterr().out.startswith("0.5 0.094531 0.905469\ncat not_stored [{")
    evaluations = client.evaluations
    [done] = evaluations.list()
    with pytest.raises(ma.ConflictError, match="no_answers"):
        evaluations.download_hypotheses(done.id, "hypotheses.jsonl")
    run = evaluations.upload(SUITE, arms=["oracle", "baseline"], answer=False)
    assert (run.options.arms, run.options.answer) == (["baseline", "oracle"], False)
    with pytest.raises(ma.WaitTimeoutError):
        evaluations.wait(run.id, timeout=0)
    assert evaluations.wait(evaluations.cancel(run.id).id).status == "cancelled"
    assert evaluations.resume(run.id).status == "queued"
    evaluations.remove(run.id)
    assert [*evaluations.list()] == [done]
    assert "builtin" in [suite.name for suite in evaluations.catalogue().suites]
