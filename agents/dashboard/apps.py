from django.apps import AppConfig


class DashboardConfig(AppConfig):
    name = "agents.dashboard"

    def ready(self) -> None:
        from agents.dashboard.overview import storage, tallies
        from agents.dashboard.playground import replying, scratchpad
        from agents.jobs import kinds, runner

        kinds.register(replying.KIND)
        kinds.register(storage.KIND)
        runner.on_sweep.append(tallies.catch_up)
        runner.on_tidy += [tallies.delete_old, storage.queue_due, scratchpad.pause_idle]
