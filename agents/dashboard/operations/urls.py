from django.urls import path

from agents.dashboard.operations import views

urlpatterns = [
    path("operations/", views.operation_list, name="operations"),
    path("operations/<uuid:id>/", views.operation, name="operation"),
    path("operations/<uuid:id>/decide/", views.decide, name="decide-operation"),
    path("operations/<uuid:id>/check/", views.check, name="check-operation"),
    path("operations/<uuid:id>/checking/", views.checking, name="checking"),
]
