"""The fake server with the clouds' routes and token services, and optionally with TLS."""

import datetime
import ipaddress
import ssl
from typing import NamedTuple

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support import wires
from support.endpoint import Server, serving

_VERTEX = "/v1/projects/{project}/locations/{region}"


class Seen(NamedTuple):
    """A request as it was on the wire."""

    target: str
    headers: dict
    body: bytes


class Cloud(Server):
    def __init__(self):
        super().__init__()
        self.seen, self.issued = [], []
        self.lifetime = 3600
        """Of the tokens that it issues, in seconds."""

    def application(self):
        app = super().application()
        for path, wire in {
            "/openai/v1/chat/completions": wires.chat,
            "/openai/v1/responses": wires.responses,
            "/openai/deployments/{name}/chat/completions": wires.chat,
            "/openai/responses": wires.responses,
            "/model/{name}/invoke": wires.anthropic,
            _VERTEX + "/publishers/anthropic/models/{name}:rawPredict": wires.anthropic,
            _VERTEX + "/publishers/google/models/{name}:generateContent": wires.google,
            _VERTEX + "/endpoints/openapi/chat/completions": wires.chat,
        }.items():
            app.router.add_post(path, self._handler(wire))
        app.router.add_route("*", "/sign-in/{rest:.*}", self._issue)
        app.middlewares.append(self._record)
        return app

    @web.middleware
    async def _record(self, request, handler):
        if not request.path.startswith("/sign-in/"):
            headers = {name.lower(): value for name, value in request.headers.items()}
            self.seen.append(Seen(request.raw_path, headers, await request.read()))
        return await handler(request)

    async def _issue(self, request):
        """In the fields of OAuth 2, and in those of AWS's container credentials."""
        self.issued.append(dict(await request.post()))
        token = f"issued-token-{len(self.issued)}"
        end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=self.lifetime)
        oauth = {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}
        aws = {"AccessKeyId": "AKID", "SecretAccessKey": "secret", "Token": token}
        return web.json_response(oauth | aws | {"Expiration": end.isoformat()})


def pem(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(*form, serialization.NoEncryption())


def _certificates(folder):
    """An authority of its own, in ca.pem, and one that it signed for the loopback address."""
    authority, own = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)

    def certificate(subject, key, *extensions):
        names = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("Company CA", subject))
        draft = x509.CertificateBuilder(
            *names, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key())
        for each in (signer, x509.SubjectKeyIdentifier.from_public_key(key.public_key())):
            draft = draft.add_extension(each, critical=False)
        for each in extensions:
            draft = draft.add_extension(each, critical=True)
        return draft.sign(authority, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    signs = x509.KeyUsage(*[False] * 5, True, True, False, False)
    root = certificate("Company CA", authority, x509.BasicConstraints(True, None), signs)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    (folder / "ca.pem").write_bytes(root)
    (folder / "server.pem").write_bytes(certificate("server", own, address) + pem(own))


def serving_securely(folder):
    _certificates(folder)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "server.pem")
    return serving(Cloud(), context)
