"""Throwaway certificates for loopback."""

import ssl
import subprocess
from pathlib import Path


class SelfSigned:
    """A certificate that is its own authority."""

    def __init__(self, stem: Path, names: str = "IP:127.0.0.1", organization: str = "test") -> None:
        self.certificate, self.key = stem.with_suffix(".crt"), stem.with_suffix(".key")
        options = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 2"
        subject = f"/O={organization}/CN={stem.name}"
        naming = ["-subj", subject, "-addext", f"subjectAltName={names}"]
        files = ["-out", str(self.certificate), "-keyout", str(self.key)]
        subprocess.run(
            ["openssl", *options.split(), *naming, *files], check=True, capture_output=True
        )

    def server(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        return context
