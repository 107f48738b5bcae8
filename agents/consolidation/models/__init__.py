from agents.consolidation.models.privacy import Privacy

__all__ = ["Privacy"]
