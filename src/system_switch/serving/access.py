"""The token and the size limit, as gRPC and HTTP both apply them."""

from hmac import compare_digest

from system_switch.serving.settings import Network

# The largest level is under 1 MiB and a frame under 100 KiB. Runs travel in pieces.
MAX_MESSAGE_BYTES = 8 * 2**20
AUTHORIZATION = "authorization"
REFUSAL = "the token is wrong or missing: set SWITCH_TOKEN to the one that the service has"


def bearer(network: Network) -> str:
    """The authorization header's value; empty without a token."""
    token = network.token.get_secret_value()
    return f"Bearer {token}" if token else ""


def admits(network: Network, authorization: str) -> bool:
    expected = bearer(network)
    return not expected or compare_digest(expected.encode(), authorization.encode())
