from agents.dashboard import counting
from agents.memory.models import Record


def test_each_list_has_its_own_count_up_to_the_cap(agent, monkeypatch):
    monkeypatch.setattr(counting, "COUNT_CAP", 2)
    for statement in ("Likes tea", "Plays chess", "Gives 100%s"):
        agent.remember(statement)
    one = Record.objects.filter(statement="Gives 100%s")
    lists = {"none": Record.objects.none(), "one": one, "all": Record.objects.all()}

    assert counting.capped_counts(lists) == {"none": 0, "one": 1, "all": 2}
    assert counting.capped_count(lists["none"]) == 0
