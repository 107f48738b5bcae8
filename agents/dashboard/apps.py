from django.apps import AppConfig


class DashboardConfig(AppConfig):
    name = "agents.dashboard"

    def ready(self) -> None:
        from agents.dashboard.playground import replying
        from agents.jobs import kinds

        kinds.register(replying.KIND)
