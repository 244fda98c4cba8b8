"""Checks what can be known of a macOS wheel without a Mac. Usage: check_macos.py WHEEL"""

import hashlib
import io
import struct
import sys
from zipfile import ZipFile

import lief

TAG = "cp311-abi3-macosx_11_0_arm64"
SYSTEM = "/usr/lib/libSystem.B.dylib"
# From the kernel's cs_blobs.h.
EMBEDDED_SIGNATURE, CODE_DIRECTORY, SHA256 = 0xFADE0CC0, 0xFADE0C02, 2


def check_signature(content, start):
    """Apple's ARM machines load only code in which every page has the hash that was signed."""
    magic, _, _, _, offset = struct.unpack_from(">5I", content, start)
    assert magic == EMBEDDED_SIGNATURE
    directory = content[start + offset :]
    magic, first, n_pages, end, size, kind, log_page = struct.unpack_from(
        ">I12xI8xIIBBxB", directory
    )
    assert (magic, kind, end) == (CODE_DIRECTORY, SHA256, start)
    code, page = content[:end], 1 << log_page
    hashes = b"".join(hashlib.sha256(code[at : at + page]).digest() for at in range(0, end, page))
    assert directory[first : first + n_pages * size] == hashes


def checked(content):
    binary = lief.parse(io.BytesIO(content))
    assert binary.header.cpu_type == lief.MachO.Header.CPU_TYPE.ARM64
    assert list(binary.build_version.minos) == [11, 0, 0]
    assert not binary.has_rpath
    check_signature(content, binary.code_signature.data_offset)
    return binary


def exported(binary):
    return {symbol.name for symbol in binary.exported_symbols}


def linked(binary):
    own_name = lief.MachO.LoadCommand.TYPE.ID_DYLIB
    return {library.name for library in binary.libraries if library.command != own_name}


def left_to_the_loader(binary):
    """What is not bound to the first linked library, which is the system's."""
    return {s.name for s in binary.imported_symbols if s.library_ordinal != 1}


lief.logging.disable()  # it complains of the empty table of functions in a stripped file
(path,) = sys.argv[1:]
with ZipFile(path) as wheel:
    (description,) = (name for name in wheel.namelist() if name.endswith(".dist-info/WHEEL"))
    assert path.endswith(f"-{TAG}.whl") and f"Tag: {TAG}" in wheel.read(description).decode()
    module = checked(wheel.read("simext/_core.abi3.so"))
    library = checked(wheel.read("simext/lib/libsimext.dylib"))

assert linked(module) == linked(library) == {SYSTEM}
assert "@rpath/libsimext.dylib" in [command.name for command in library.libraries]
assert "_PyInit__core" in exported(module) and "_simext_top_k" in exported(library)
assert all(name.startswith(("_Py", "__Py")) for name in left_to_the_loader(module))
assert not left_to_the_loader(library)
print("macos-arm64: the tags, symbols and signatures are right")
