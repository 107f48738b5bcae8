from django.urls import path

from agents.dashboard.operations import views

urlpatterns = [
    path("operations/", views.operation_list, name="operations"),
    path("operations/<uuid:id>/", views.operation, name="operation"),
]
