from agents.transfer.exporting import api as exporting
from agents.transfer.importing import api as importing

urlpatterns = [*importing.urlpatterns, *exporting.urlpatterns]
