from django.urls import path

from agents.dashboard.evaluation import runs, trials

urlpatterns = [
    path("evaluations/", runs.run_list, name="evaluations"),
    path("evaluations/compare/", runs.compare, name="compare-evaluations"),
    path("evaluations/<uuid:id>/", runs.run, name="evaluation"),
    path("evaluations/<uuid:id>/cancel/", runs.cancel, name="cancel-evaluation"),
    path("evaluations/<uuid:id>/resume/", runs.resume, name="resume-evaluation"),
    path("evaluations/<uuid:id>/delete/", runs.delete, name="delete-evaluation"),
    path("evaluations/<uuid:id>/trials/", trials.trial_list, name="evaluation-trials"),
    path("evaluations/<uuid:id>/trials/<uuid:trial_id>/", trials.trial, name="evaluation-trial"),
]
