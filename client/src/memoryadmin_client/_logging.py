import logging

logger = logging.getLogger("memoryadmin_client")
