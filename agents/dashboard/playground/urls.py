from django.urls import path

from agents.dashboard.playground import views

urlpatterns = [
    path("playground/", views.start, name="playground"),
    path("playground/<uuid:id>/", views.chat, name="playground-thread"),
    path("playground/<uuid:id>/answer/", views.answer, name="playground-answer"),
    path("playground/<uuid:id>/operation/", views.run_operation, name="playground-operation"),
]
