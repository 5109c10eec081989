"""Builds the archives that the simulator's tests upload."""

import gzip
import io
import tarfile

TYPES = {"file": tarfile.REGTYPE, "dir": tarfile.DIRTYPE, "symlink": tarfile.SYMTYPE}


def pack_members(members):
    """A tar.gz of mappings with a name, a type, and a text or a target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for member in members:
            data = member.get("text", "").encode()
            info = tarfile.TarInfo(member["name"])
            info.type, info.size = TYPES[member["type"]], len(data)
            info.linkname = member.get("target", "")
            tar.addfile(info, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), mtime=0)


def pack_files(files):
    """A tar.gz with these texts, by path, in the top directory `p`."""
    members = [{"name": f"p/{name}", "type": "file", "text": text} for name, text in files.items()]
    return pack_members([{"name": "p", "type": "dir"}, *members])


def pack_directory(directory):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar:
        tar.add(directory, directory.name)
    return buffer.getvalue()
