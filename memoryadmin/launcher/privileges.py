"""Runs PostgreSQL as an unprivileged user when memoryadmin itself is started by root."""

import ctypes
import os
import pwd
import re
import stat
import sys
from dataclasses import dataclass
from pathlib import Path

from memoryadmin.launcher.errors import LaunchError

# From linux/capability.h, linux/prctl.h and linux/securebits.h.
CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_SETPCAP = 1, 2, 8
CAPABILITY_VERSION_3 = 0x20080522
PR_SET_PDEATHSIG, PR_SET_SECUREBITS, PR_SET_NO_NEW_PRIVS, PR_CAP_AMBIENT = 1, 28, 38, 47
PR_CAP_AMBIENT_RAISE = 2
SECBIT_NO_SETUID_FIXUP = 4


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int
    capability: int | None = None

    def own(self, path: Path) -> None:
        os.chown(path, self.uid, self.gid)

    def assume(self) -> None:
        """Becomes this user for good. The capability, if any, is all that is left of root."""
        if self.capability is not None:
            # Keeps capabilities across setuid(), and in the access() calls that PostgreSQL makes.
            prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP)
        os.setgroups([])
        os.setgid(self.gid)
        os.setuid(self.uid)
        if self.capability is not None:
            _keep_only(self.capability)


def account_for(*folders: Path) -> Account | None:
    """The user to run as in order to work in `folders`, or None to stay who we are.

    Other users can't pass through a folder such as /root, and opening it up is not ours to do.
    In that case the user keeps the narrowest capability that gets it through.
    """
    if os.geteuid() != 0:
        return None
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise LaunchError(
            "PostgreSQL refuses to run as root, and this system has no user `nobody` to run it as. "
            "Start memoryadmin as an ordinary user."
        ) from None
    on_the_way = (path for folder in folders for path in (folder, *folder.parents))
    closed = next((path for path in on_the_way if not path.stat().st_mode & stat.S_IXOTH), None)
    if closed is None:
        return Account(nobody.pw_uid, nobody.pw_gid)
    # Containers usually withhold the first of these and grant the second.
    for capability in (CAP_DAC_READ_SEARCH, CAP_DAC_OVERRIDE):
        if _holds(capability) and _holds(CAP_SETPCAP):
            return Account(nobody.pw_uid, nobody.pw_gid, capability)
    raise LaunchError(
        f"PostgreSQL refuses to run as root, and other users can't enter {closed}. Set "
        "MEMORYADMIN_HOME and MEMORYADMIN_CACHE to folders outside it, or start memoryadmin as "
        "an ordinary user."
    )


def prctl(option: int, *values: int) -> None:
    _call_libc("prctl", option, *(ctypes.c_ulong(value) for value in (*values, 0, 0, 0)[:4]))


def _holds(capability: int) -> bool:
    status = Path("/proc/self/status").read_text() if sys.platform == "linux" else ""
    effective = re.search(r"^CapEff:\s*(\w+)", status, re.MULTILINE)
    return bool(effective and int(effective[1], 16) >> capability & 1)


def _keep_only(capability: int) -> None:
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    effective = permitted = inheritable = 1 << capability
    _call_libc("capset", header, (ctypes.c_uint32 * 6)(effective, permitted, inheritable))
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability)
    prctl(PR_SET_NO_NEW_PRIVS, 1)


def _call_libc(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
