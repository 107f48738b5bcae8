from agents.consolidation.privacy import api as privacy

urlpatterns = [*privacy.urlpatterns]
