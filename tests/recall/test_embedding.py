"""Embeddings follow writes in the background, and search never waits for them."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agents.jobs.models import Job
from agents.recall import embedding, vectors
from agents.recall.models import Passage
from tests.cast import at_once, run_jobs
from tests.recall.asking import talk, texts


def progress(api):
    status = api.get("status/")
    return status["jobs"]["pending"], status["index"]["waiting"]


def catch_up():
    embedding.sweep()
    run_jobs()


def test_a_write_is_found_by_keyword_at_once_and_by_meaning_after_its_job(agent, scripted_endpoint):
    scripted_endpoint.synonyms = {"automobile": "car"}
    agent.remember("Red car")
    agent.say("Blue car")
    assert (len(texts(agent, "car")), texts(agent, "automobile")) == (2, [])
    assert progress(agent) == (1, 2)

    run_jobs()

    assert sorted(texts(agent, "automobile")) == ["Blue car", "Red car"]
    assert progress(agent) == (0, 0)


def test_the_end_of_a_long_message_is_found_by_meaning(agent, scripted_endpoint):
    scripted_endpoint.synonyms = {"automobile": "car"}
    agent.say("Filler of no interest. " * 200 + "A car. " * 40)
    run_jobs()

    assert "A car." in agent.search("automobile")[0]["excerpt"]


def test_another_model_indexes_anew_and_never_meets_the_old_vectors(
    agent, scripted_endpoint, settings
):
    scripted_endpoint.synonyms = {"automobile": "car"}
    talk(agent, *[f"Car {n}" for n in range(embedding.BATCH + 3)])
    run_jobs()

    settings.EMBEDDER_MODEL = "another"  # of the same size, so only its space tells it apart
    assert (texts(agent, "automobile"), len(texts(agent, "car"))) == ([], 10)
    assert progress(agent) == (1, embedding.BATCH + 3)

    embedding.embed(agent.actor.workspace_id, None)
    assert progress(agent) == (1, 3)
    catch_up()
    assert (progress(agent), len(texts(agent, "automobile"))) == ((0, 0), 10)


@pytest.mark.parametrize("status", [400, 500])
def test_a_text_that_is_refused_holds_up_no_other_and_is_tried_again(
    agent, scripted_endpoint, clock, status
):
    scripted_endpoint.refused, scripted_endpoint.refusal = {"poison"}, status
    for fact in ("Tea one", "Tea poison", "Tea three"):
        agent.remember(fact)

    run_jobs()
    assert (progress(agent), len(texts(agent, "tea"))) == ((0, 1), 3)

    scripted_endpoint.refused = set()
    clock.advance(hours=2)
    catch_up()
    assert progress(agent) == (0, 0)


def test_while_the_endpoint_is_down_keywords_serve_and_no_job_fails(
    agent, scripted_endpoint, clock
):
    scripted_endpoint.failure = (503, {})
    agent.remember("Likes tea")
    talk(agent, *["More than one batch"] * 2 * embedding.BATCH)
    run_jobs()
    embedding.sweep()

    answer = agent.post("search/", query="tea", subject_id="ann")
    assert (len(answer["results"]), answer["semantic"]) == (1, False)
    assert agent.get("status/")["jobs"] == {"pending": 0, "failed": 0}

    scripted_endpoint.recover()
    clock.advance(minutes=2)
    catch_up()
    assert progress(agent) == (0, 0)
    assert "meaning" in agent.search("tea")[0]["signals"]


def test_what_is_erased_is_not_sent_to_the_model_and_leaves_no_passage(agent, scripted_endpoint):
    agent.say("A secret message")
    secret = agent.remember("A secret fact")
    agent.remember("A plain fact")
    agent.post("erasures/", thread_id="t1")
    agent.post("erasures/", memory_id=secret["id"])

    run_jobs()

    assert scripted_endpoint.texts == ["A plain fact"]
    assert Passage.objects.count() == 1


def test_workers_that_run_at_once_embed_each_passage_once(
    agent, scripted_endpoint, transactional_db
):
    said = [f"Turn {n}" for n in range(3 * embedding.BATCH)]
    talk(agent, *said)

    at_once(*[lambda: embedding.embed(agent.actor.workspace_id, None)] * 3)
    run_jobs()

    assert sorted(scripted_endpoint.texts) == sorted(said)


def test_with_no_embedder_a_write_queues_no_job(agent):
    agent.remember("Likes tea")

    assert (Job.objects.count(), progress(agent)) == (0, (0, 0))


def test_a_database_without_pgvector_is_searched_by_keyword_and_says_why(
    agent, scripted_endpoint, request
):
    request.addfinalizer(vectors.is_installed.cache_clear)
    with connection.cursor() as cursor:
        cursor.execute("DROP EXTENSION vector CASCADE; SET ROLE pg_read_all_data")
        vectors.install()
        cursor.execute("RESET ROLE")
    agent.remember("Likes tea")

    status = agent.get("status/")
    assert (status["embedder"], status["jobs"]["pending"]) == ("off", 0)
    assert "pgvector" in status["embedder_problem"]
    assert texts(agent, "tea") == ["Likes tea"]

    connection.check_constraints()
    vectors.install()
    catch_up()
    assert "meaning" in agent.search("tea")[0]["signals"]


def test_the_upgrade_and_the_command_index_what_is_stored_as_writing_it_did(agent):
    talk(agent, ("Анна", "Длинное сообщение. " * 60), "Tea", "")
    agent.say("A system prompt", id="prompt", role="system")
    agent.say("Nobody's words", thread="loose", subject=None)
    agent.home("Kazan")
    agent.remember("Shared", subject_id=None)

    def passages():
        columns = [f.attname for f in Passage._meta.concrete_fields if f.name != "id"]
        return sorted(map(repr, Passage.objects.values_list(*columns)))

    written = passages()
    assert len(written) == 6

    Passage.objects.all().delete()
    loader = MigrationExecutor(connection).loader
    migration = loader.get_migration("recall", "0002_fill_index")
    with connection.schema_editor(atomic=False) as editor:
        migration.apply(loader.project_state(("recall", "0001_initial")), editor)
    assert passages() == written

    call_command("reindex", stdout=StringIO())
    assert passages() == written
