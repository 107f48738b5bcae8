from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from agents.core import views
from agents.core.schema import RememberedSchema

API_APPS = [
    "consolidation",
    "threads",
    "checkpoints",
    "execution",
    "memory",
    "recall",
    "contexts",
    "archives",
    "integrations",
    "transfer",
    "evaluation",
    "evaluation.saved",
    "dashboard.overview",
    "erasure",
    "jobs",
    "access",
]

urlpatterns = [
    *(path("api/v1/", include(f"agents.{app}.api")) for app in API_APPS),
    path(
        "api/v1/schema/",
        SpectacularJSONAPIView.as_view(generator_class=RememberedSchema),
        name="schema",
    ),
    path("mem0/", include("agents.integrations.mem0.api")),
    path("", include("agents.dashboard.urls")),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
