"""A real Orthanc with its DICOMweb plugin, on loopback."""

import contextlib
import json
import os
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from pathlib import Path

import pytest
import requests

from cad_core.workstation.settings import Server, Station
from tests.support.shims import build_shim

PROGRAM = shutil.which("Orthanc", path=f"{os.environ['PATH']}:/usr/sbin")
PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
HOST = "127.0.0.1"
WAYS = ("C-GET", "C-MOVE", "DICOMweb")


def free_ports(count=1):
    sockets = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def build_loopback_shim(folder):
    if not (PROGRAM and PLUGIN.exists()):
        pytest.skip("needs Debian's orthanc and orthanc-dicomweb")
    return build_shim("loopback", folder)


def make_certificates(folder):
    """Self-signed, for loopback: NAME.crt, NAME.key, and both in NAME.pem."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    for name in ("server", "station", "stranger"):
        command = (
            f"openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} "
            f"-addext subjectAltName=IP:{HOST} -keyout {name}.key -out {name}.crt"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        both = "".join((folder / f"{name}.{kind}").read_text() for kind in ("key", "crt"))
        (folder / f"{name}.pem").write_text(both)
    return folder


@contextlib.contextmanager
def tls_in_front_of(port, certificate):
    """A port that answers one HTTPS request a connection. Debian 12's Orthanc crashes on HTTPS."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)

    def relay(plain, *_):
        with (
            contextlib.suppress(OSError),
            context.wrap_socket(plain, server_side=True) as outer,
            socket.create_connection((HOST, port)) as inner,
        ):
            inner.sendall(outer.recv(2**16).replace(b"keep-alive", b"close"))
            while answer := inner.recv(2**16):
                outer.sendall(answer)

    with socketserver.TCPServer((HOST, 0), relay) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
            thread.join()


class Orthanc:
    def __init__(self, folder, shim, **settings):
        self._folder, self._shim, self.process = folder, shim, None
        self.http_port, self.port, move_port = free_ports(3)
        self.station = Station(port=move_port)
        self.url = f"http://{HOST}:{self.http_port}"
        self._http = requests.Session()
        self._http.trust_env = False
        configuration = {
            "StorageDirectory": str(folder),
            "HttpPort": self.http_port,
            "DicomPort": self.port,
            "DicomAet": "ORTHANC",
            "DicomCheckCalledAet": True,
            "DefaultEncoding": "Utf8",
            "DicomModalities": {"reader": ["MAMMOSCOPE", HOST, move_port]},
            "Plugins": [str(PLUGIN)],
            "SyncStorageArea": False,
            "HttpThreadsCount": 4,
        }
        (folder / "orthanc.json").write_text(json.dumps(configuration | settings))

    def start(self):
        if self.process and self.process.poll() is None:
            return
        with (self._folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [PROGRAM, self._folder / "orthanc.json"],
                env=os.environ | {"LD_PRELOAD": str(self._shim)},
                stderr=log,
            )
        while "Orthanc has started" not in (said := (self._folder / "log").read_text()):
            assert self.process.poll() is None, said
            time.sleep(0.05)
        listening = Path("/proc/net/tcp").read_text()
        assert all(
            f" 0100007F:{port:04X} 0000" in listening for port in (self.port, self.http_port)
        )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def server(self, way="C-GET", **more):
        if way == "DICOMweb":
            return Server("Archive", way, url=f"{self.url}/dicom-web", **more)
        return Server("Archive", "DICOM", HOST, self.port, "ORTHANC", way, **more)

    def put(self, paths):
        for path in paths:
            self._http.post(f"{self.url}/instances", path.read_bytes()).raise_for_status()

    def empty(self):
        for patient in self._http.get(f"{self.url}/patients").json():
            self._http.delete(f"{self.url}/patients/{patient}")

    def series(self, study_uid):
        """The modality and description of each."""
        query = {"Level": "Series", "Expand": True, "Query": {"StudyInstanceUID": study_uid}}
        found = self._http.post(f"{self.url}/tools/find", json=query).json()
        tags = [each["MainDicomTags"] for each in found]
        return sorted((each["Modality"], each.get("SeriesDescription", "")) for each in tags)
