from django.apps import AppConfig


class ConsolidationConfig(AppConfig):
    name = "agents.consolidation"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.consolidation import job, privacy, upkeep
        from agents.consolidation.derive import wiring
        from agents.consolidation.model import budget
        from agents.consolidation.rules import comparing, secrets
        from agents.erasure import registry
        from agents.inference import llm
        from agents.jobs import kinds, runner
        from agents.memory import likeness, screening
        from agents.threads import writing

        for kind in job.KINDS:
            kinds.register(kind)
        likeness.judges.append(comparing.compare)
        screening.exclusions.append(lambda _subject: secrets.spells_one_out)
        writing.on_stored.append(job.after_messages)
        writing.on_assigned.append(lambda thread, _previous: job.schedule(thread))
        writing.on_assigned.append(upkeep.follow_thread)
        subjects.on_merge.append(upkeep.follow_merge)
        runner.on_tidy += [job.schedule_overdue, upkeep.delete_old]
        registry.HOLDERS.append(upkeep.HOLDER)
        llm.ACCOUNTS.append(budget.spent_today)
        privacy.register()
        wiring.register()
