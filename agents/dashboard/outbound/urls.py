from django.urls import path

from agents.dashboard.outbound import checks, webhooks

urlpatterns = [
    path("settings/webhooks/", webhooks.webhook_list, name="webhooks"),
    path("settings/webhooks/new/", webhooks.create, name="create-webhook"),
    path("settings/webhooks/<uuid:id>/", webhooks.webhook, name="webhook"),
    path("settings/webhooks/<uuid:id>/edit/", webhooks.edit, name="edit-webhook"),
    path("settings/webhooks/<uuid:id>/enable/", webhooks.enable, name="enable-webhook"),
    path("settings/webhooks/<uuid:id>/disable/", webhooks.disable, name="disable-webhook"),
    path("settings/webhooks/<uuid:id>/test/", webhooks.send_test, name="test-webhook"),
    path("settings/webhooks/<uuid:id>/rotate-secret/", webhooks.rotate, name="rotate-secret"),
    path("settings/webhooks/<uuid:id>/remove/", webhooks.remove, name="remove-webhook"),
    path("settings/deliveries/<uuid:id>/retry/", webhooks.retry, name="retry-delivery"),
    path("settings/checks/", checks.check_list, name="checks"),
    path("settings/checks/new/", checks.create, name="create-check"),
    path("settings/checks/<uuid:id>/", checks.edit, name="edit-check"),
    path("settings/checks/<uuid:id>/remove/", checks.remove, name="remove-check"),
]
