from django.apps import AppConfig


class ArchivesConfig(AppConfig):
    name = "agents.archives"
