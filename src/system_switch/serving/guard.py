"""What every gRPC call passes through on its way to a servicer."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeAlias

import grpc

from system_switch.serving.access import AUTHORIZATION, REFUSAL, admits
from system_switch.serving.settings import Network
from system_switch.serving.status import abort

Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"


class Guard(grpc.ServerInterceptor):
    """Checks the token, then turns a malformed request or a servicer's error into a status."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._guarded = cache(_guarded)

    def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], "Handler | None"],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "Handler | None":
        given = dict(handler_call_details.invocation_metadata).get(AUTHORIZATION, "")
        if not admits(self._network, str(given)):
            return _REFUSE
        handler = continuation(handler_call_details)
        return handler and self._guarded(handler)


def _refuse(requests: object, context: grpc.ServicerContext) -> None:
    context.abort(grpc.StatusCode.UNAUTHENTICATED, REFUSAL)


# As a stream, so that no request is waited for or read.
_REFUSE: Handler = grpc.stream_unary_rpc_method_handler(_refuse)


def _guarded(handler: Any) -> Handler:
    """Parses the request itself: gRPC would report bytes that do not parse as its own failure."""
    parse, serialize = handler.request_deserializer, handler.response_serializer

    def unary(request: bytes, context: grpc.ServicerContext) -> Any:
        try:
            return handler.unary_unary(parse(request), context)
        except Exception as error:
            abort(context, error)

    def streaming(request: bytes, context: grpc.ServicerContext) -> Iterator[Any]:
        try:
            yield from handler.unary_stream(parse(request), context)
        except Exception as error:
            abort(context, error)

    if handler.response_streaming:
        return grpc.unary_stream_rpc_method_handler(streaming, None, serialize)
    return grpc.unary_unary_rpc_method_handler(unary, None, serialize)
