from django.urls import path

from agents.dashboard.tasks import artifacts, views

urlpatterns = [
    path("tasks/", views.task_list, name="tasks"),
    path("tasks/<uuid:id>/", views.task, name="task"),
    path("tasks/<uuid:id>/journal/", views.journal, name="task-journal"),
    path("tasks/<uuid:id>/resume-check/", views.resume_check, name="resume-check"),
    path("tasks/<uuid:id>/answer/", views.answer, name="answer-task"),
    path("tasks/<uuid:id>/cancel/", views.cancel, name="cancel-task"),
    path("tasks/artifacts/", artifacts.artifact_list, name="artifacts"),
    path("tasks/artifacts/<uuid:id>/", artifacts.artifact, name="artifact"),
    path("tasks/artifacts/<uuid:id>/download/", artifacts.download, name="download-artifact"),
]
