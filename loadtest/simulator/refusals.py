"""The faults that are an error status."""

from aiohttp import web

from loadtest.simulator.api import Api, Invalid
from loadtest.simulator.script import Fault

_MESSAGES = {
    Fault.SERVER_ERROR: "Something went wrong.",
    Fault.RATE_LIMITED: "Too many at once.",
    Fault.UNAUTHORIZED: "Invalid API key.",
    Fault.OUT_OF_CREDIT: "This request exceeds your quota.",
    Fault.PAYMENT_REQUIRED: "Your plan does not cover this request.",
    Fault.UNKNOWN_VOICE: "That voice was not found.",
}


def refusal(api: Api, fault: Fault | None) -> web.Response | None:
    if fault is Fault.INVALID:
        return api.invalid(Invalid("voice_settings", "Input should be a valid dictionary"))
    if fault not in _MESSAGES:
        return None
    response = api.error(fault, _MESSAGES[fault])
    if fault is Fault.RATE_LIMITED:
        response.headers["Retry-After"] = "1"
    return response
