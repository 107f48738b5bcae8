from django.urls import path

from agents.dashboard.transfer import exports, imports

urlpatterns = [
    path("imports/", imports.import_list, name="imports"),
    path("imports/upload/", imports.upload, name="upload-import"),
    path("imports/<uuid:id>/", imports.one_import, name="import"),
    path("imports/<uuid:id>/start/", imports.start, name="start-import"),
    path("imports/<uuid:id>/cancel/", imports.cancel, name="cancel-import"),
    path("imports/<uuid:id>/assign/", imports.assign, name="assign-import"),
    path("imports/<uuid:id>/undo/", imports.undo, name="undo-import"),
    path("exports/", exports.exports, name="exports"),
    path("exports/<uuid:id>/download/", exports.download, name="download-export"),
    path("exports/<uuid:id>/remove/", exports.remove, name="remove-export"),
]
