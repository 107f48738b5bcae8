from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ConsolidationConfig(AppConfig):
    name = "agents.consolidation"

    def ready(self) -> None:
        from agents.consolidation import job
        from agents.jobs import kinds
        from agents.threads import writing

        kinds.register(kinds.Kind(job.JOB, _("Reading new messages"), job.consolidate))
        writing.on_stored.append(job.after_messages)
        writing.on_assigned.append(lambda thread, _previous: job.schedule(thread))
