from django.urls import path

from agents.dashboard.privacy import views

urlpatterns = [
    path("privacy/", views.privacy, name="privacy"),
    path("privacy/pause/", views.pause, name="pause"),
    path("privacy/topics/", views.exclude, name="exclude"),
    path("privacy/remembered/", views.remembered, name="excluded-memories"),
    path("privacy/download/", views.download, name="download"),
]
