"""Imports made-up ChatGPT exports, and reports the command's peak memory and its time.

    .venv/bin/python -m benchmarks.imports [MEGABYTES ...] [--zipped]

Each size has a data folder of its own, which is started once beforehand. No worker runs, so facts
and vectors, which follow an import in the background, are not part of it. The memory is the
importing process's, without PostgreSQL's.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any
from uuid import UUID

import psutil

RUN = Path(__file__).parent.parent / "run"
MB = 1_000_000
_SYLLABLES = {
    "en": "th er on an re he in ed nd ha at en es of or nt ea ti to it st io le is ou ar",
    "ru": "ст но то на ен ов ни ра во ко ро по ал пр ли ер ка ет ре ан ос ол го ль не ло",
}
_VOCABULARY = 50_000
Node = dict[str, Any]


class Export:
    """Words follow Zipf's law. Most conversations are short, and a few have hundreds of turns."""

    def __init__(self) -> None:
        self.random, self.clock = Random(0), 1_670_000_000.0
        self.words = {
            language: [self._word(syllables.split(), rank) for rank in range(_VOCABULARY)]
            for language, syllables in _SYLLABLES.items()
        }
        self.weights = list(accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))

    def write(self, path: Path, size: int) -> None:
        with path.open("w") as file:
            written = file.write("[" + json.dumps(self._conversation()))
            while written < size:
                written += file.write(", " + json.dumps(self._conversation()))
            file.write("]")

    def _conversation(self) -> Node:
        random, id, began = self.random, self._id(), self.clock
        language = "ru" if random.random() < 0.2 else "en"
        mapping: dict[str, Node] = {}
        last = self._add(mapping, None, None)
        last = self._add(mapping, last, self._message("system", "", hidden=True))
        for _turn in range(1 + min(int(random.lognormvariate(1.1, 1.1)), 400)):
            last = self._add(mapping, last, self._message("user", self._text(language, 25)))
            if random.random() < 0.05:  # an answer that was asked for again
                self._add(mapping, last, self._message("assistant", self._text(language, 200)))
            if random.random() < 0.1:
                code = self._message("assistant", self._text("en", 40), recipient="python")
                output = self._message("tool", self._text("en", 60))
                last = self._add(mapping, self._add(mapping, last, code), output)
            last = self._add(mapping, last, self._message("assistant", self._text(language, 200)))
        return {
            "title": self._text(language, 4)[:40],
            "create_time": began,
            "update_time": self.clock,
            "mapping": mapping,
            "current_node": last,
            "conversation_id": id,
            "is_do_not_remember": False,
            "id": id,
        }

    def _add(self, mapping: dict[str, Node], parent: str | None, message: Node | None) -> str:
        id: str = message["id"] if message else self._id()
        mapping[id] = {"id": id, "message": message, "parent": parent, "children": []}
        if parent:
            mapping[parent]["children"].append(id)
        return id

    def _message(self, role: str, text: str, recipient: str = "all", hidden: bool = False) -> Node:
        self.clock += self.random.uniform(5, 300)
        metadata: Node = {"request_id": self._id(), "timestamp_": "absolute", "message_type": None}
        if hidden:
            metadata["is_visually_hidden_from_conversation"] = True
        if role == "assistant":
            metadata |= {
                "finish_details": {"type": "stop", "stop_tokens": [200002]},
                "is_complete": True,
                "citations": [],
                "content_references": [],
                "model_slug": "gpt-4o",
                "default_model_slug": "auto",
                "parent_id": self._id(),
            }
        return {
            "id": self._id(),
            "author": {"role": role, "name": "python" if role == "tool" else None, "metadata": {}},
            "create_time": self.clock,
            "update_time": None,
            "content": {"content_type": "text", "parts": [text]},
            "status": "finished_successfully",
            "end_turn": role == "assistant" or None,
            "weight": 1.0,
            "metadata": metadata,
            "recipient": recipient,
            "channel": None,
        }

    def _text(self, language: str, usual_words: int) -> str:
        count = 1 + int(usual_words * self.random.lognormvariate(0, 0.7))
        words = self.random.choices(self.words[language], cum_weights=self.weights, k=count)
        sentences = (" ".join(words[start : start + 13]) for start in range(0, count, 13))
        ends = (". ", ". ", ". ", ".\n\n")
        return "".join(each.capitalize() + self.random.choice(ends) for each in sentences).strip()

    def _word(self, syllables: list[str], rank: int) -> str:
        """Common words are short."""
        return "".join(self.random.choices(syllables, k=len(str(rank))))

    def _id(self) -> str:
        return str(UUID(int=self.random.getrandbits(128), version=4))


@dataclass(frozen=True)
class Result:
    seconds: float
    peak_bytes: int
    report: str

    def added(self, things: str) -> str:
        found = re.search(rf"^{things}: .*?([\d,]+) added", self.report, re.MULTILINE)
        return found[1] if found else "0"


def imported(path: Path, home: Path, workspace: str) -> Result:
    environment = os.environ | {"MEMORYADMIN_HOME": str(home), "DATABASE_URL": "", "REDIS_URL": ""}
    command = [str(RUN), "importdata", str(path), "--workspace", workspace, "--subject", "ann"]
    began, peak = time.monotonic(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            peak = max(peak, _peak_of(process))
            time.sleep(0.05)
        log.seek(0)
        report = log.read()
    if process.returncode:
        raise SystemExit(report)
    return Result(time.monotonic() - began, peak, report)


def _peak_of(process: psutil.Process) -> int:
    """Linux keeps the highest mark itself, so that a spike between two looks is not missed."""
    with suppress(OSError):
        status = Path(f"/proc/{process.pid}/status").read_text()
        if mark := re.search(r"VmHWM:\s*(\d+) kB", status):
            return int(mark[1]) * 1024
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def measured(megabytes: float, is_zipped: bool) -> Result:
    with tempfile.TemporaryDirectory(prefix="memoryadmin-") as name:
        folder, export = Path(name), Export()
        folder.chmod(0o711)  # As root, PostgreSQL runs as another user.
        path, home = folder / "conversations.json", folder / "home"
        export.write(path, 0)
        imported(path, home, "first-start")
        export.write(path, int(megabytes * MB))
        if is_zipped:
            with zipfile.ZipFile(folder / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                archive.write(path, path.name)
        return imported(folder / "export.zip" if is_zipped else path, home, "benchmark")


def main() -> None:
    parser = argparse.ArgumentParser(description="Import made-up ChatGPT exports.")
    parser.add_argument("megabytes", nargs="*", type=float, default=[50, 500])
    parser.add_argument("--zipped", action="store_true")
    arguments = parser.parse_args()

    print("| Export | Conversations | Messages | Peak memory | Time | Against the first |")
    print("|---|---|---|---|---|---|", flush=True)
    first = None
    for megabytes in arguments.megabytes:
        result = measured(megabytes, arguments.zipped)
        first = first or result
        print(
            f"| {megabytes:g} MB | {result.added('Conversations')} | {result.added('Messages')} "
            f"| {result.peak_bytes / MB:.0f} MB | {result.seconds:.0f} s "
            f"| {result.seconds / first.seconds:.1f} times |",
            flush=True,
        )


if __name__ == "__main__":
    main()
