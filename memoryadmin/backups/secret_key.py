"""How the secret key travels: in the backup if the data folder keeps it, and otherwise not."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from memoryadmin.backups.container import Backup
from memoryadmin.backups.manifest import key_check
from memoryadmin.launcher.environment import SECRET_KEY
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.home import Home

_NAME = "secret_key"
_WHY = "With another key, erased messages could be stored again and erased operations run again."


def is_kept_in(home: Home) -> bool:
    return home.stored_secret(_NAME) == os.environ[SECRET_KEY]


def to_restore_with(backup: Backup, home: Home) -> str:
    """The key that the restored installation will start with, if that is the right one."""
    given = os.environ.get(SECRET_KEY)
    key = given or backup.secret_key or home.stored_secret(_NAME)
    if key and key_check(key) == backup.manifest.key_check:
        return key
    if not given:
        problem = f"The backup was made with {SECRET_KEY} set. Set it to the same value."
    elif backup.secret_key:
        problem = f"{SECRET_KEY} is not the backup's key. Unset it, and the backup's own is used."
    else:
        problem = f"{SECRET_KEY} is not the key that the backup was made with. Set it to that one."
    raise LaunchError(f"{problem} {_WHY}")


@contextmanager
def installing(backup: Backup, home: Home) -> Iterator[None]:
    before, key = home.stored_secret(_NAME), backup.secret_key
    if key in (None, before):
        yield
        return
    try:
        home.replace_secret(_NAME, key)
        yield
    except BaseException:
        home.replace_secret(_NAME, before)
        raise
