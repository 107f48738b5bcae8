from django.urls import path

from agents.dashboard.contexts import views

urlpatterns = [
    path("contexts/", views.context_list, name="contexts"),
    path("contexts/try/", views.try_context, name="try-context"),
    path("contexts/<uuid:id>/", views.context, name="context"),
    path("contexts/<uuid:id>/try/", views.try_again, name="try-again"),
]
