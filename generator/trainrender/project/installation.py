"""Find the git URL and the revision from which another machine can install this trainrender."""

import json
import os
import re
import subprocess
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit
from urllib.request import url2pathname

from trainrender.documents import Object, dig
from trainrender.findings import UsageError
from trainrender.project.git.program import GitError, git, top_of

_SCHEMES = ("https", "http", "ssh", "git", "file")
# As in git@example.com:tools/trainrender, which pip can't read. With no user, an @ would be that of a password.
_SCP_FORM = re.compile(r"([\w.-]+@[\w.-]+|[\w.-]+(?!.*@)):(?!//)/?(.+)")
# A slash in a credential makes what follows its @ look like a revision, though it starts with a host.
_HOST_AND_PATH = re.compile(r"[^/]*(:|\.[A-Za-z]+/)")
_PLAIN = re.compile(r"(?!-)[\w.~%+:/@\[\]-]*")  # nothing that a shell, GitHub or GitLab would expand
_ANSWER_SECONDS = 15


class Pin(NamedTuple):
    """A Pin says where to install trainrender from. It holds no credential, and what is not known is empty."""

    url: str = ""
    revision: str = ""
    subdirectory: str = ""
    needs_login: bool = False  # whether it goes over ssh, or came with a credential
    is_checkout: bool = False  # whether it is that of a working copy on this machine
    is_pushed: bool = True


def given_pin(text: str) -> Pin:
    """Read the value of --from. Without a revision, it gets the likeliest one to render as we do. Raises UsageError."""
    pin = _of_checkout(text) if os.path.isdir(text) else _parse(text)
    if not pin.url:
        # The text is not shown, as it may hold a token.
        raise UsageError("--from takes a git URL, as in https://git.example.com/tools/trainrender@REV, or a clone")
    if pin.revision:
        return pin
    ours = installed_pin()
    # A working copy's commit may be on no server, so it comes last.
    revision = (not ours.is_checkout and ours.revision) or _newest_commit(pin.url) or ours.revision
    return pin._replace(revision=revision, is_pushed=ours.is_pushed or revision != ours.revision)


def installed_pin() -> Pin:
    """Read the installer's record of where we came from, as PEP 610 defines it. A wheel's tells nothing of git."""
    record = _record()
    if dig(record, "vcs_info", "vcs") == "git":
        commit, subdirectory = record["vcs_info"]["commit_id"], record.get("subdirectory", "")
        return _parse(record["url"])._replace(revision=commit, subdirectory=subdirectory)
    if "dir_info" in record:
        return _of_checkout(url2pathname(urlsplit(record["url"]).path))
    return Pin()


def _record() -> Object:
    try:
        return dict(json.loads(metadata.distribution("trainrender").read_text("direct_url.json") or "{}"))
    except (metadata.PackageNotFoundError, ValueError):
        return {}


def _of_checkout(folder: str) -> Pin:
    """Pin a clone's commit at its origin, or at the clone itself if it has none."""
    try:
        if top_of(folder) != os.path.realpath(folder):  # unpacked sources inside some other repository
            return Pin()
        commit = git(folder, "rev-parse", "HEAD").strip()
        origin = git(folder, "config", "--default=.", "--get", "remote.origin.url").strip()
        is_pushed = origin == "." or bool(git(folder, "for-each-ref", "--contains", commit, "refs/remotes/origin"))
    except GitError:
        return Pin()
    if os.path.isdir(path := os.path.join(folder, origin)):
        origin = Path(path).resolve().as_uri()
    return _parse(origin)._replace(revision=commit, is_checkout=True, is_pushed=is_pushed)


def _parse(text: str) -> Pin:
    """Read a URL as git or pip spells it, with or without `@REV`. Anything else gives an empty pin."""
    text = re.sub(r"^(trainrender *@ *(?=git\+))?(git\+)?", "", text.strip())
    if scp := _SCP_FORM.fullmatch(text):
        text = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(text)
        _ = parts.port  # which raises unless it is a number
    except ValueError:
        return Pin()
    login, _, host = parts.netloc.rpartition("@")
    user = f"{parts.username}@" if parts.scheme == "ssh" and parts.username else ""  # over HTTP, it may be a token
    path, revision = parts.path.rsplit("@", 1) if "@" in parts.path else (parts.path, "")
    subdirectory = parse_qs(parts.fragment).get("subdirectory", [""])[0]
    fields = (f"{parts.scheme}://{user}{host}{path}", revision, subdirectory)
    is_whole = parts.scheme in _SCHEMES and path.strip("/") and (host or parts.scheme == "file")
    if not is_whole or _HOST_AND_PATH.match(revision) or not all(map(_PLAIN.fullmatch, fields)):
        return Pin()
    return Pin(*fields, needs_login=bool(login or parts.query) or parts.scheme == "ssh")


def _newest_commit(url: str) -> str:
    """Ask the repository for its default branch's commit. It is empty if there is no answer."""
    try:
        done = subprocess.run(
            ["git", "ls-remote", url, "HEAD"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_SECONDS,
            start_new_session=True,  # with no terminal, neither git nor ssh asks for a password
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    found = re.match(rb"[0-9a-f]+(?=\tHEAD$)", done.stdout, re.MULTILINE)
    return found[0].decode() if found else ""
