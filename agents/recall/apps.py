from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class RecallConfig(AppConfig):
    name = "agents.recall"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.erasure import registry
        from agents.jobs import kinds, runner
        from agents.memory import editing
        from agents.recall import embedding, erasing, indexing
        from agents.threads import writing

        label = _("Indexing for search")
        kinds.register(kinds.Kind(embedding.JOB, label, embedding.embed, kinds.Queue.MODELS))
        registry.HOLDERS.append(erasing.HOLDER)
        registry.source_finders.append(erasing.sources_of)
        runner.on_sweep.append(embedding.sweep)
        writing.on_stored.append(indexing.after_messages)
        writing.on_assigned.append(indexing.after_assigning)
        editing.on_edited.append(indexing.after_edit)
        subjects.on_merge.append(indexing.after_merging)
