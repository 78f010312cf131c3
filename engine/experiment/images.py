"""From a path, a URL or a data URL to an image that may be sent.

Cases may come from anywhere, so a path in one must not be able to send any file on the disk. It has
to lead to an image, under a folder that the user chose.
"""

import binascii
import os
import re
from base64 import b64decode
from functools import cache, cached_property, partial
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from ...projections.formatting import cut_after
from ..errors import InputError
from ..files.images import KINDS_OF_IMAGE, MOST_IMAGE_BYTES, digest_of_image, image_type
from ..providers.conversation import Image
from .cases import cases_folder
from .load import Experiment

_URL_SCHEMES = ("http", "https", "gs")
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_DATA_URL = re.compile(r"data:[^,]{0,200};base64,", re.IGNORECASE)
_LONGEST_PATH = 4096
_LONGEST_QUOTE = 100
_TOO_LARGE = f"is larger than the limit of {MOST_IMAGE_BYTES >> 20} MB. Scale it down"


class MissingImageError(ValueError):
    pass


class ImageFinder:
    """Its methods raise ValueError, with a message for the user."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self.find_once = cache(self.find)
        """For a case's images, which must be the same in a run as in its plan."""

    def find(self, name: str, spelled_out: str = "") -> Image | str:
        """`spelled_out` is how `name` begins, as far as the user wrote it and the data did not.

        A URL is given back as it is, for the provider to fetch.
        """
        name = name.strip()
        if _DATA_URL.match(name):
            return image_of_data_url(name)
        scheme = _SCHEME.match(name)
        if scheme and scheme[1].lower() != "file":
            return _checked_url(name)
        if len(name) > _LONGEST_PATH or "\0" in name:
            raise ValueError(
                f'"{_short(name)}" is not a path or a URL. '
                "If it is an image's base64, put data:image/png;base64, before it"
            )
        return _of_file(self._path_of(_as_path(name), _as_path(spelled_out)), name)

    @cached_property
    def _folders(self) -> list[Path]:
        """Where a relative path may start from."""
        folders = cases_folder(self._experiment), self._experiment.folder
        return list(dict.fromkeys(folder.resolve() for folder in folders))

    def _path_of(self, name: str, spelled_out: str) -> Path:
        is_all_the_users = name == spelled_out
        own_folder = spelled_out[: spelled_out.rfind("/") + 1]
        if own_folder.startswith("~"):
            name = os.path.expanduser(name)
            own_folder = os.path.expanduser(own_folder)
        allowed = self._folders + [_real(folder / own_folder) for folder in self._folders]
        paths: list[Path] = []
        for folder in self._folders:
            path = folder / name
            # On Windows, to look at a path on another drive can be to call on another machine.
            if is_all_the_users or path.drive in {each.drive for each in allowed}:
                path = _real(path)
            if is_all_the_users or any(map(path.is_relative_to, allowed)):
                paths.append(path)
        found = list(dict.fromkeys(filter(os.path.isfile, paths)))
        if len(found) > 1:
            raise ValueError(f'"{name}" could be {found[0]} or {found[1]}. Rename one')
        if found:
            return found[0]
        if paths:
            raise MissingImageError(
                f"there is no image {paths[0]}. Paths start from the cases' folder or the "
                "experiment's"
            )
        raise ValueError(
            f'the image "{_short(name)}" is outside the folders of the experiment and its cases. '
            'An arm may spell out another, as in  images: ["/photos/{{ name }}"]  and Python may '
            "give an image's bytes"
        )


def _of_file(path: Path, name: str) -> Image:
    try:
        if path.stat().st_size > MOST_IMAGE_BYTES:
            raise ValueError(f'the image "{name}" {_TOO_LARGE}')
        data = path.read_bytes()
    except OSError as error:
        raise ValueError(f"the image {path} cannot be read: {error.strerror}") from None
    digest = digest_of_image(data)
    read = partial(_unchanged_bytes, path, digest)
    return Image(digest, _type_of(data, f'"{name}"'), len(data), read, name)


def image_of_bytes(data: bytes) -> Image:
    """Raises ValueError."""
    if len(data) > MOST_IMAGE_BYTES:
        raise ValueError(f"the image {_TOO_LARGE}")
    return Image(digest_of_image(data), _type_of(data, "the data"), len(data), lambda: data)


def image_of_data_url(url: str) -> Image:
    """Raises ValueError."""
    # Its case holds the text already, so the bytes are not kept as well.
    read = partial(_bytes_in, url)
    return replace(image_of_bytes(read()), read=read)


def _bytes_in(data_url: str) -> bytes:
    try:
        return b64decode(data_url.partition(",")[2])
    except (binascii.Error, ValueError):
        raise ValueError(
            f'"{_short(data_url)}" is not whole base64. A spreadsheet cuts off long cells'
        ) from None


def _checked_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in _URL_SCHEMES or not parts.netloc:
        raise ValueError(f'"{_short(url)}" is not a URL that providers fetch. Give an https one')
    return url


def _as_path(name: str) -> str:
    """It may have been written on Windows, or for a tool that puts file:// before a path."""
    return name.strip().removeprefix("file://").replace("\\", "/")


def _real(path: Path) -> Path:
    """With its links followed, since a link in a dataset can lead anywhere."""
    return Path(os.path.realpath(path))


def _type_of(data: bytes, what: str) -> str:
    media_type = image_type(data)
    if media_type is None:
        raise ValueError(f"{what} is not a {KINDS_OF_IMAGE} image. Save it as one")
    return media_type


def _unchanged_bytes(path: Path, digest: str) -> bytes:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"the image {path} can no longer be read: {error.strerror}") from None
    if digest_of_image(data) != digest:
        raise InputError(f"the image {path} has changed since the run began")
    return data


def _short(text: str) -> str:
    return cut_after(text, _LONGEST_QUOTE)
