"""A scope is a path such as `acme/reports`. What holds in a scope holds in those below it."""


def normalise(scope: str) -> str:
    return "/".join(part for part in scope.split("/") if part)


def enclosing(scope: str) -> list[str]:
    """The scopes whose records apply in this one, widest first."""
    parts = scope.split("/") if scope else []
    return ["/".join(parts[:length]) for length in range(len(parts) + 1)]
