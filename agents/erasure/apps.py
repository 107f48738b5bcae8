from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ErasureConfig(AppConfig):
    name = "agents.erasure"

    def ready(self) -> None:
        from agents.access.authentication import former_keys
        from agents.access.subjects import on_merge
        from agents.erasure import erase, purge, registry, subjects, words, workspaces
        from agents.erasure.models import TargetType
        from agents.jobs import kinds, runner

        label, queue = _("Erasure"), kinds.Queue.QUICK
        kinds.register(kinds.Kind(erase.JOB, label, erase.delete_hidden, queue))
        kinds.register(kinds.Kind(purge.JOB, label, purge.run, queue, after_erasure=True))
        runner.on_tidy.append(workspaces.resume_failed)
        former_keys.append(workspaces.former_admin)
        on_merge.extend([subjects.forget_merged, words.follow_merge])
        registry.HOLDERS.append(subjects.HOLDER)
        registry.LOCATORS[TargetType.SUBJECT] = subjects.LOCATOR
