from agents.transfer.importing import api as importing

urlpatterns = [*importing.urlpatterns]
