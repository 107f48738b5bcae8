from django.urls import path

from agents.dashboard.evaluation import downloads, runs, starting, trials

urlpatterns = [
    path("evaluations/", runs.run_list, name="evaluations"),
    path("evaluations/new/", starting.new_run, name="new-evaluation"),
    path("evaluations/upload/", starting.upload, name="upload-suite"),
    path("evaluations/compare/", runs.compare, name="compare-evaluations"),
    path("evaluations/<uuid:id>/", runs.run, name="evaluation"),
    path("evaluations/<uuid:id>/cancel/", runs.cancel, name="cancel-evaluation"),
    path("evaluations/<uuid:id>/resume/", runs.resume, name="resume-evaluation"),
    path("evaluations/<uuid:id>/delete/", runs.delete, name="delete-evaluation"),
    path("evaluations/<uuid:id>/report/", downloads.report, name="evaluation-report"),
    path("evaluations/<uuid:id>/hypotheses/", downloads.replies, name="evaluation-hypotheses"),
    path("evaluations/<uuid:id>/trials/", trials.trial_list, name="evaluation-trials"),
    path("evaluations/<uuid:id>/trials/<uuid:trial_id>/", trials.trial, name="evaluation-trial"),
]
