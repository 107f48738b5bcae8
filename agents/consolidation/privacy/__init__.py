"""What a person allows to be remembered about them, and how every way in respects it."""


def register() -> None:
    from agents.access import subjects
    from agents.consolidation.privacy import choosing, pausing, refusing
    from agents.memory import screening
    from agents.threads import writing

    writing.pause_checks.append(pausing.has_paused)
    writing.on_assigned.append(pausing.after_assigning)
    subjects.on_merge.append(choosing.keep_the_stricter)
    screening.checks.append(refusing.refuse_unwanted)
    screening.exclusions.append(refusing.exclusions_of)
