"""Run a SavedModel's default signature as TensorFlow Serving does: in a session, without Python.

Usage: serve_with_c_api.py VERSION_FOLDER BATCH_SIZE IMAGE...

It loads TensorFlow's C library and not its Python package, so a graph that needs Python fails.
The library is $LIBTENSORFLOW, or else the installed wheel's. It prints a JSON line for each image.
"""

import ctypes
import importlib.util
import json
import os
import sys
import time
from collections.abc import Iterator
from ctypes import POINTER, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

STRING, STRING_BYTES = 7, 24  # TF_STRING, and the size of a TF_TString


class Port(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


class Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t))


class Session:
    def __init__(self, folder: Path) -> None:
        self._library = ctypes.CDLL(os.environ.get("LIBTENSORFLOW") or _wheel_library())
        self._status, self._graph = self._call("NewStatus"), self._call("NewGraph")
        options, meta_graph = self._call("NewSessionOptions"), self._call("NewBuffer")
        tags = (c_char_p * 1)(b"serve")
        arguments = options, None, os.fsencode(folder), tags, 1, self._graph, meta_graph
        self._session = self._checked("LoadSessionFromSavedModel", *arguments)

        stored = ctypes.cast(meta_graph, POINTER(Buffer)).contents
        signatures = _map(ctypes.string_at(stored.data, stored.length), 5)
        self._inputs, self._outputs = (
            {
                name: self._port(info)
                for name, info in _map(signatures["serving_default"], i).items()
            }
            for i in (1, 2)
        )

    def run(self, files: list[bytes]) -> list[dict[str, Any]]:
        count, ports = len(files), list(self._outputs.values())
        batch = self._call("AllocateTensor", STRING, (c_int64 * 1)(count), 1, count * STRING_BYTES)
        for cell, file in zip(self._cells(batch, count), files, strict=True):
            self._call("StringInit", cell)
            self._call("StringCopy", cell, file, c_size_t(len(file)))
        results = (c_void_p * len(ports))()
        feed = (Port * 1)(self._inputs["image"]), (c_void_p * 1)(batch), 1
        fetch = (Port * len(ports))(*ports), results, len(ports)
        self._checked("SessionRun", self._session, None, *feed, *fetch, None, 0, None)

        columns = [self._values(c_void_p(tensor), count) for tensor in results]
        for cell in self._cells(batch, count):
            self._call("StringDealloc", cell)
        for tensor in (batch, *map(c_void_p, results)):
            self._call("DeleteTensor", tensor)
        return [dict(zip(self._outputs, row, strict=True)) for row in zip(*columns, strict=True)]

    def _values(self, tensor: c_void_p, count: int) -> list:
        if self._call("TensorType", tensor, result=c_int) != STRING:
            return ctypes.cast(self._call("TensorData", tensor), POINTER(c_float))[:count]
        return [
            ctypes.string_at(
                self._call("StringGetDataPointer", cell),
                self._call("StringGetSize", cell, result=c_size_t),
            ).decode()
            for cell in self._cells(tensor, count)
        ]

    def _cells(self, tensor: c_void_p, count: int) -> list[c_void_p]:
        start = self._call("TensorData", tensor).value
        return [c_void_p(start + i * STRING_BYTES) for i in range(count)]

    def _port(self, tensor_info: bytes) -> Port:
        name, index = next(_fields(tensor_info, 1)).split(b":")
        return Port(self._call("GraphOperationByName", self._graph, name), int(index))

    def _call(self, name: str, *arguments: Any, result: type = c_void_p) -> Any:
        function = getattr(self._library, f"TF_{name}")
        function.restype = result
        return c_void_p(function(*arguments)) if result is c_void_p else function(*arguments)

    def _checked(self, name: str, *arguments: Any) -> Any:
        value = self._call(name, *arguments, self._status)
        if code := self._call("GetCode", self._status, result=c_int):
            sys.exit(f"status {code}: {self._call('Message', self._status, result=c_char_p)}")
        return value


def _wheel_library() -> str:
    package = Path(importlib.util.find_spec("tensorflow").origin).parent
    return str(next(package.glob("libtensorflow_cc.*")))


def _fields(message: bytes, number: int) -> Iterator[bytes]:
    """The values of one field of a protocol buffer, whose own classes would import TensorFlow."""
    at = 0

    def varint() -> int:
        nonlocal at
        start = at
        while message[at] & 0x80:
            at += 1
        at += 1
        return sum((byte & 0x7F) << 7 * i for i, byte in enumerate(message[start:at]))

    while at < len(message):
        key, size = varint(), varint()
        if key & 7 == 2:  # bytes follow; these messages have no other kind but varints
            at += size
            if key >> 3 == number:
                yield message[at - size : at]


def _map(message: bytes, number: int) -> dict[str, bytes]:
    entries = _fields(message, number)
    return {next(_fields(entry, 1)).decode(): next(_fields(entry, 2)) for entry in entries}


def main(folder: str, size: str, *paths: str) -> None:
    session, step = Session(Path(folder)), int(size)
    session.run([Path(paths[0]).read_bytes()])  # the first run optimises the graph
    for start in range(0, len(paths), step):
        batch = paths[start : start + step]
        files = [Path(path).read_bytes() for path in batch]
        clock = time.perf_counter()
        rows = session.run(files)
        seconds = (time.perf_counter() - clock) / len(batch)
        for path, row in zip(batch, rows, strict=True):
            print(json.dumps({"image": path, **row, "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
