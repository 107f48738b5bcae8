"""What the two commands tell the person who ran them."""

from collections.abc import Iterator

from memoryadmin.backups.manifest import Manifest
from memoryadmin.backups.restoring import Restored
from memoryadmin.launcher.environment import SECRET_KEY


def of_backup(manifest: Manifest) -> Iterator[str]:
    yield f"The backup is of {manifest.time}, by release {manifest.release}: {manifest.contents}."
    if manifest.key:
        yield "It holds the secret key and everybody's data, unencrypted. Keep it private."
    else:
        yield f"It does not hold the secret key. A restore needs the same {SECRET_KEY}."
    for id in manifest.lost_files:
        yield f"The file {id} was lost before the backup, and is not in it."


def of_restore(manifest: Manifest, restored: Restored, *, has_key: bool = True) -> Iterator[str]:
    later, taken = restored.later, restored.taken
    yield f"Restored the backup of {manifest.time}: {manifest.contents}."
    yield from _counted({"Migrations that brought it up to date": restored.migrations_applied})
    yield from _counted({"Files that were lost before the backup": len(manifest.lost_files)})
    if not has_key:
        yield f"Start every process with the same {SECRET_KEY}."
    if restored.files_left:
        yield "Not all of the replaced files could be deleted. A worker will delete the rest."
    yield ""
    yield "Everything after that time is forgotten:"
    yield "- Later operations. An agent that replays one is told to execute it again."
    yield from _counted({"  The replaced database had": later.operations})
    yield "- Later erasures. What they erased is back, so repeat them."
    for type, id in later.erasures:
        yield f"  The replaced database had erased the {type} {id}"
    yield "- Later changes of access. Revoke keys, remove people and change passwords again."
    yield ""
    yield "Everybody is signed out."
    yield from _counted(
        {
            "Keys that the replaced database had revoked, and that stay so": taken.keys_revoked,
            "Unused links and invitations, now revoked": taken.links_revoked,
            "Retry permits that may have been used, now unknown outcomes": taken.permits_spent,
            "Operations to settle by a check or in the Inbox": taken.operations_unresolved,
            "Webhook messages that may arrive again, with the same ids": taken.deliveries_waiting,
        }
    )


def _counted(counts: dict[str, int]) -> Iterator[str]:
    return (f"{what}: {count:,}" for what, count in counts.items() if count)
