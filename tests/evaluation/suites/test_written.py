import re
from pathlib import Path

from agents.evaluation.suites.files import open_suite

EXAMPLES = re.findall(r"```yaml\n(.*?)```", Path("docs/suites.md").read_text(), re.DOTALL)


def test_every_example_in_the_manual_is_read(tmp_path):
    assert EXAMPLES
    for example in EXAMPLES:
        (tmp_path / "s").write_text(example)
        assert all(s.cases for s in open_suite(tmp_path / "s", "s.yaml").scenarios)
