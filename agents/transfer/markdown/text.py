"""Any text or JSON as one Markdown paragraph, which means the same however it is wrapped.

Spaces and line ends in the file only separate words. Whatever spacing the text itself has is
spelled out, and so is every word that would begin a block if it came to stand first in a line.
"""

import json
import re
import sys
from typing import Any

_UNSEEN = r"\x00-\x1f\x7f-\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff"
_SPELLED_OUT = re.compile(rf"[{_UNSEEN}]|\A | \Z|(?<= ) ")
_MARKUP = re.compile(
    r"[\\`*\[<~]|(?<=--)>"
    r"|&(?=#?\w+;)"
    r"|(?<![^\W_])_|_(?![^\W_])"
    r"|(?<![^ ])(?:>|[-+=#•](?=[-+=#]*(?: |\Z)))"
)
_NUMBERED = re.compile(r"\A(\d+)(?=[.)](?: |\Z))")
_ESCAPE = re.compile(
    r"\\(?P<literal>[!-/:-@\[-`{-~•])|&#(?P<code>[0-9]{1,7});|&(?P<name>amp|lt|gt|quot|nbsp);"
    r"|<br ?/?>"
)
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "nbsp": "\xa0"}
_UNSAFE_IN_CODE = re.compile(rf"[{_UNSEEN}`<>]| (?=[-+*=#>~_• ])")
_CODE = re.compile(r"`([^`]*)`")


def escaped(text: str) -> str:
    text = _NUMBERED.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", text))
    return _SPELLED_OUT.sub(lambda m: "<br>" if m[0] == "\n" else f"&#{ord(m[0])};", text)


def unescaped(written: str) -> str:
    """Markup that a person typed, such as stars, stays as it was typed."""
    return _ESCAPE.sub(_character, " ".join(re.findall(r"[^ \t\r\n]+", written)))


def spelled(value: Any) -> str:
    """Text as it is, and anything else as JSON between backticks."""
    if isinstance(value, str) and value:
        return escaped(value)
    as_json = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return "`" + _UNSAFE_IN_CODE.sub(lambda m: f"\\u{ord(m[0]):04x}", as_json) + "`"


def meant(written: str) -> Any:
    """Raises `ValueError` if what stands between backticks is not JSON."""
    if code := _CODE.fullmatch(written.strip()):
        try:
            return json.loads(re.sub(r"[ \t\r\n]+", " ", code[1]))
        except RecursionError:
            raise ValueError("too deep") from None
    return unescaped(written)


def _character(escape: re.Match[str]) -> str:
    if escape["code"]:
        code = int(escape["code"])
        return chr(code) if code <= sys.maxunicode else escape[0]
    return escape["literal"] or _NAMED.get(escape["name"], "\n")
