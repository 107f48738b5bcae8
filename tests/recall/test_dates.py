from datetime import date

import pytest

from agents.recall.dates import named_in

TODAY = date(2026, 6, 10)  # a Wednesday


def periods(text, today=TODAY):
    return [f"{period.first} {period.last}" for period in named_in(text, today)]


@pytest.mark.parametrize(
    ("phrases", "period"),
    [
        (
            ["on 7 May, 2023", "May 7th 2023", "2023-05-07", "07.05.2023", "7 мая 2023 года"],
            "2023-05-07 2023-05-07",
        ),
        (["in February 2024", "Feb. 2024", "2024-02", "в феврале 2024"], "2024-02-01 2024-02-29"),
        (
            [
                "summer of 2022",
                "летом 2022",
            ],
            "2022-06-01 2022-08-31",
        ),
        (["last winter", "прошлой зимой"], "2025-12-01 2026-02-28"),
        (["in 2025", "last year", "в прошлом году", "в 2025 году"], "2025-01-01 2025-12-31"),
        (["last March", "в прошлом марте"], "2026-03-01 2026-03-31"),
        (["last month", "в прошлом месяце"], "2026-05-01 2026-05-31"),
        (["last week", "на прошлой неделе"], "2026-06-01 2026-06-07"),
        (["this week", "на этой неделе"], "2026-06-08 2026-06-14"),
        (["two weeks ago", "2 weeks ago", "две недели назад"], "2026-05-24 2026-05-30"),
        (["in the past 3 days", "за последние три дня"], "2026-06-07 2026-06-10"),
        (["Yesterday", "вчера", "on Tuesday", "во вторник"], "2026-06-09 2026-06-09"),
        (["the day before yesterday", "позавчера"], "2026-06-08 2026-06-08"),
    ],
)
def test_a_period_is_read_in_english_and_russian(phrases, period):
    for phrase in phrases:
        assert periods(f"What happened {phrase}?") == [period], phrase


def test_a_month_with_no_year_is_that_of_any_recent_year():
    assert {"2026-03-01 2026-03-31", "2019-03-01 2019-03-31"} < set(periods("в марте"))


@pytest.mark.parametrize(
    "text", ["May I march on?", "31 February 2023", "2023-13-45", "ticket 12345", "Майя и Марта"]
)
def test_what_only_looks_like_a_date_names_nothing(text):
    assert periods(text) == []


@pytest.mark.parametrize("today", [date(2, 1, 1), date(9998, 12, 31)])
def test_the_ends_of_the_calendar_are_no_error(today):
    assert f"{today} {today}" in periods("today, in May, last winter, 999 years ago", today)
