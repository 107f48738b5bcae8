from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ErasureConfig(AppConfig):
    name = "agents.erasure"

    def ready(self) -> None:
        from agents.access.subjects import on_merge
        from agents.erasure import erase, registry, subjects
        from agents.erasure.models import TargetType
        from agents.jobs import kinds

        kinds.register(kinds.Kind(erase.JOB, _("Erasure"), erase.delete_hidden))
        on_merge.append(subjects.forget_merged)
        registry.HOLDERS.append(subjects.HOLDER)
        registry.LOCATORS[TargetType.SUBJECT] = registry.Locator(subjects.resolve, subjects.locate)
