"""The folder's README, in the language of whoever asked for it."""

from django.utils.translation import gettext as _

_DETAILS = """\
```
- Is 30 years old
  - key: age
  - value: `30`
  - scope: acme/reports
  - valid_from: 2026-03-01
  - valid_to: 2027-03-01
  - pinned: yes
- Send the report on Fridays
  - preconditions: The figures are final
  - pitfalls: Last week's file has the same name
  - verification: It is in Sent
```"""


def guide() -> str:
    ways = [
        _("To correct a memory, change its text or the lines under it. Keep the comment after it."),
        _("To add a memory, begin a new line with a dash, under the heading for its kind."),
        _("To take a memory out of use, put two tildes on each side of its text: `~~like this~~`."),
        _("Deleting or moving an entry changes nothing. To erase a memory, use memoryadmin."),
    ]
    paragraphs = [
        "# " + _("How to edit this folder"),
        _(
            "Each file lists the memories in use about the subject in its title. Edit it in any "
            "text editor, and import the folder. You see what would change before anything does."
        ),
        "\n".join(f"- {way}" for way in ways),
        _("These lines may stand under an entry. A value that is not text is JSON in backticks."),
        _DETAILS,
        _("Line breaks inside an entry are only spaces. For a real one, write `<br>`."),
    ]
    return "\n\n".join(paragraphs) + "\n"
