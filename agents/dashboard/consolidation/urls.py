from django.urls import path

from agents.dashboard.consolidation import views

urlpatterns = [
    path("consolidation/", views.run_list, name="consolidation"),
    path("consolidation/run/", views.run_now, name="run-now"),
    path("consolidation/<uuid:id>/", views.run, name="run"),
]
