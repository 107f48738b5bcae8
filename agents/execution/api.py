from agents.execution.artifacts.api import urlpatterns as artifacts
from agents.execution.checks.api import urlpatterns as checks
from agents.execution.operations.api import urlpatterns as operations
from agents.execution.tasks.api import urlpatterns as tasks

urlpatterns = [*operations, *checks, *tasks, *artifacts]
