from django.urls import path

from agents.dashboard.transfer import exports

urlpatterns = [
    path("exports/", exports.exports, name="exports"),
    path("exports/<uuid:id>/download/", exports.download, name="download-export"),
    path("exports/<uuid:id>/remove/", exports.remove, name="remove-export"),
]
