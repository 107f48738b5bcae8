from django.urls import path

from agents.dashboard.saved_cases import views

urlpatterns = [
    path("evaluations/cases/", views.case_list, name="saved-cases"),
    path("evaluations/cases/run/", views.run, name="run-saved-cases"),
    path("evaluations/cases/<uuid:id>/", views.case, name="saved-case"),
    path("evaluations/cases/<uuid:id>/delete/", views.delete, name="delete-saved-case"),
    path("memories/<uuid:id>/save-case/", views.save, name="save-case"),
]
