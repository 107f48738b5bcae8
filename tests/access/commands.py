from io import StringIO

from django.core.management import call_command


def command(*arguments):
    """What a management command prints."""
    output = StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()
