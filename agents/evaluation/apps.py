from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class EvaluationConfig(AppConfig):
    name = "agents.evaluation"

    def ready(self) -> None:
        from agents.erasure import registry
        from agents.evaluation import lifecycle
        from agents.evaluation.running import job
        from agents.evaluation.saved import erasing
        from agents.jobs import kinds, runner

        kinds.register(kinds.Kind(lifecycle.JOB, _("Evaluation"), job.run, kinds.Queue.BULK))
        runner.on_tidy.append(lifecycle.tidy)
        registry.HOLDERS.append(erasing.HOLDER)
