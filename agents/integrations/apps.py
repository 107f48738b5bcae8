from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class IntegrationsConfig(AppConfig):
    name = "agents.integrations"

    def ready(self) -> None:
        from agents.access import events, subjects
        from agents.consolidation import writing
        from agents.erasure import registry
        from agents.integrations.mem0 import adding, erasing
        from agents.integrations.store import following
        from agents.integrations.webhooks import queueing, sending
        from agents.jobs import kinds, runner
        from agents.memory import documents, editing

        registry.HOLDERS.append(following.HOLDER)
        subjects.on_merge.append(following.move_items)
        editing.on_edited.append(following.index_changes)
        documents.locators.append(following.locate)

        registry.HOLDERS.append(erasing.HOLDER)
        writing.annotators.append(adding.annotate)

        events.listeners.append(queueing.record)
        label = _("Sending to a webhook")
        kinds.register(kinds.Kind(queueing.JOB, label, sending.run, kinds.Queue.OUTBOUND))
        runner.on_sweep.append(queueing.queue_due)
        runner.on_tidy += [queueing.give_up_overdue, queueing.delete_old]
