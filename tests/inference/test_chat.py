"""The client for chat completions, and its settings."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.conf import settings

from agents.inference import chat, llm_settings
from agents.inference.chat import ChatFailed, Turn, Usage
from memoryadmin.launcher import environment
from memoryadmin.launcher.errors import LaunchError
from tests.inference.llm import KEY, completion

SCHEMA = {"type": "object"}
VALID = {"MEMORYADMIN_LLM": "http://127.0.0.1:1/v1", "MEMORYADMIN_LLM_MODEL": "small"}


def complete(**options):
    turns, time = [Turn("user", "Hello")], timedelta(seconds=30)
    return chat.shared(settings.LLM).complete(turns, most_tokens=99, time=time, **options)


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/chat/completions"])
def test_a_request_has_the_form_that_openai_documents(scripted_llm, path):
    scripted_llm.configure(url=f"{scripted_llm.url}{path}?version=2")
    scripted_llm.script = [completion("Hi")]

    reply = complete(temperature=0, schema=SCHEMA)

    (received,) = scripted_llm.received
    assert received.path == "/v1/chat/completions?version=2"
    assert received.headers["Authorization"] == f"Bearer {KEY}"
    assert scripted_llm.requests[0] == {
        "model": "scripted",
        "messages": [{"role": "user", "content": "Hello"}],
        "max_tokens": 99,
        "temperature": 0,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": SCHEMA},
        },
    }
    assert (reply.text, reply.is_complete, reply.usage) == ("Hi", True, Usage(400, 50))


@pytest.mark.parametrize(
    ("refused", "message", "instead"),
    [
        ("json_schema", "Invalid request", "json_object"),
        ("response_format", "response_format is not supported", "temperature"),
        ("temperature", "'temperature' does not support 0 with this model", "json_schema"),
        ("max_tokens", "Use 'max_completion_tokens' instead", "max_completion_tokens"),
    ],
)
def test_a_refused_parameter_is_given_up_and_not_sent_again(
    scripted_llm, refused, message, instead
):
    refusal = 400, {"error": {"message": message}}
    scripted_llm.script = [lambda sent: refusal if refused in str(sent) else completion("Hi")]

    assert complete(temperature=0, schema=SCHEMA).text == "Hi"
    scripted_llm.received.clear()
    complete(temperature=0, schema=SCHEMA)

    (request,) = scripted_llm.requests
    assert instead in str(request)


@pytest.mark.parametrize("system", [["system"], []])
def test_a_strict_chat_template_gets_every_word_in_turns_that_it_accepts(scripted_llm, system):
    def template(sent):
        roles = [message["role"] for message in sent["messages"]]
        spoken = roles[1:] if roles[:1] == system else roles
        if spoken != ["user", "assistant"] * (len(spoken) // 2) + ["user"]:
            return 400, {"error": "Conversation roles must alternate user/assistant/..."}
        return completion(" ".join(message["content"] for message in sent["messages"]))

    scripted_llm.script = [template]
    roles = ["system", "system", "assistant", "user", "user", "assistant", "assistant", "user"]
    turns = [Turn(role, str(number)) for number, role in enumerate(roles)]

    reply = chat.shared(settings.LLM).complete(turns, most_tokens=99, time=timedelta(seconds=30))

    assert [word for word in reply.text.split() if word.isdigit()] == list("01234567")
    assert len(scripted_llm.requests) == (1 if system else 2)


def test_a_server_that_refuses_everything_teaches_nothing(scripted_llm):
    scripted_llm.script = [(400, {"error": "temperature max_completion_tokens"})]
    with pytest.raises(ChatFailed) as failure:
        complete(temperature=0, schema=SCHEMA)
    scripted_llm.script = [completion("Hi")]

    complete(temperature=0, schema=SCHEMA)

    assert not failure.value.may_pass
    assert scripted_llm.requests[-1] == scripted_llm.requests[0]


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": None}])
def test_tokens_are_estimated_if_the_server_reports_none(scripted_llm, usage):
    scripted_llm.script = [completion("One two three", usage=usage)]

    assert complete().usage == Usage(chat.estimate([Turn("user", "Hello")]), 3)


@pytest.mark.parametrize("address", [None, "", " ", "off"])
def test_with_no_address_the_llm_is_off(address):
    given = {"MEMORYADMIN_LLM_KEY": KEY} | ({} if address is None else {"MEMORYADMIN_LLM": address})

    assert llm_settings.read(given) is None


def test_every_setting_is_read():
    more = {"KEY": KEY, "TIMEOUT": "2.5", "INPUT_PRICE": "0.15", "OUTPUT_PRICE": "0.6"}
    more |= {"DAILY_TOKENS": "0", "DAILY_COST": "2"}

    llm = llm_settings.read(VALID | {f"MEMORYADMIN_LLM_{end}": more[end] for end in more})

    assert (llm.key, llm.time.total_seconds(), llm.daily_tokens, llm.daily_cost) == (KEY, 2.5, 0, 2)
    assert llm.cost(1000, 100) == Decimal("0.00021")
    assert KEY not in repr(llm)


@pytest.mark.parametrize(
    ("name", "value", "blamed"),
    [
        ("", "http://me:secret@127.0.0.1/v1", ""),
        ("", "127.0.0.1:1", ""),
        ("", "http://127.0.0.1:secret", ""),
        ("_MODEL", "", "_MODEL"),
        ("_KEY", "secret\nключ", "_KEY"),
        ("_TIMEOUT", "0", "_TIMEOUT"),
        ("_TIMEOUT", "101", "_TIMEOUT"),
        ("_TIMEOUT", "nan", "_TIMEOUT"),
        ("_INPUT_PRICE", "-1", "_INPUT_PRICE"),
        ("_INPUT_PRICE", "1", "_OUTPUT_PRICE"),
        ("_DAILY_TOKENS", "1.5", "_DAILY_TOKENS"),
        ("_DAILY_COST", "5", "_INPUT_PRICE"),
    ],
)
def test_a_bad_setting_stops_the_start_and_is_named(monkeypatch, name, value, blamed):
    for variable, given in (VALID | {f"MEMORYADMIN_LLM{name}": value}).items():
        monkeypatch.setenv(variable, given)

    with pytest.raises(LaunchError, match=f"^MEMORYADMIN_LLM{blamed} must") as error:
        environment.check()

    assert "secret" not in str(error.value)
