"""Sending an admitted request: with the real key, within the cap, and again if that can help."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Protocol

import httpx2

from otto.agents.gateway import faults
from otto.agents.gateway.account import Account, CapReached
from otto.agents.gateway.admission import ModelCall, NotRelayed
from otto.agents.gateway.client import open_client
from otto.agents.gateway.counting import ReplyReader
from otto.agents.gateway.faults import Fault
from otto.agents.gateway.service import SHORTEST_SECRET, Service
from otto.agents.stream import parse
from otto.model.errors import Outage
from otto.ports import Clock

KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")
_OF_ONE_HOP = {"connection", "keep-alive", "transfer-encoding", "content-length", "upgrade", "te", "expect"}
NOT_SENT = _OF_ONE_HOP | {"host", "accept-encoding", "proxy-authorization", "proxy-connection"}
NOT_RETURNED = _OF_ONE_HOP | {"content-encoding", "set-cookie", "location", *KEY_HEADERS}
LARGEST_ERROR = 1 << 16
CAP_REACHED = "Otto has reached its cap of money or tokens, and relays no more."


class Receiver(Protocol):
    """The CLI's end of one request. A method raises ConnectionError once the CLI has hung up."""

    def check(self) -> None: ...

    def begin(self, status: int, headers: Mapping[str, str]) -> None: ...

    def write(self, block: bytes) -> None: ...

    def end(self) -> None: ...


class Nobody:
    """Receives the reply to a request of Otto's own."""

    def check(self) -> None:
        pass

    def begin(self, status: int, headers: Mapping[str, str]) -> None:
        pass

    def write(self, block: bytes) -> None:
        pass

    def end(self) -> None:
        pass


class Failed(Exception):
    """The service gave no reply, and the CLI has heard nothing yet."""

    def __init__(self, fault: Fault, status: int = 502, body: bytes = b"") -> None:
        self.fault, self.status, self.body = fault, status, body


class Relay:
    def __init__(
        self,
        service: Service,
        account: Account,
        *,
        placeholder: str,
        patience: float,
        clock: Clock,
        note: Callable[[str], None],
    ) -> None:
        self._service, self._account, self._placeholder = service, account, placeholder
        self._patience, self._clock, self._note = patience, clock, note
        self._client = open_client(service.url)
        self._waited = 0.0  # since the last good reply
        self._failed_call: ModelCall | None = None
        self.fault: Fault | None = None  # of the last request, if that failed
        self.last_traffic = 0.0
        self.answered = False  # the model has replied at least once
        self.capped = False  # a request was held back for the cap
        self.gave_up = False  # on a service that stayed away. The CLI's own tries would add nothing.

    def forward(self, call: ModelCall, receiver: Receiver) -> None:
        """Raises NotRelayed, with a status that no CLI tries again, or ConnectionError."""
        try:
            with self._account.turn(call):
                self._send_patiently(call, receiver)
        except CapReached:
            self.capped = True
            raise NotRelayed(400, CAP_REACHED) from None

    def blame(self) -> Fault | None:
        """The last fault. If it is unclear whose, the same request without the ticket's text shows it."""
        fault, call = self.fault, self._failed_call
        if not fault or not call or fault.kind not in faults.UNCLEAR:
            return fault
        greeting = call.without_the_ticket()
        try:
            with self._account.turn(greeting):
                return fault if self._send(greeting, Nobody()) else replace(fault, kind="ticket")
        except (Failed, CapReached):
            return fault

    def close(self) -> None:
        self._client.close()

    def _send_patiently(self, call: ModelCall, receiver: Receiver) -> None:
        while not self.gave_up:
            receiver.check()
            try:
                fault = self._send(call, receiver)
            except Failed as failed:
                self._remember(call, failed.fault)
                if failed.fault.kind not in faults.PASSING:  # the CLI may know a way, such as a shorter talk
                    receiver.begin(failed.status, {"content-type": "application/json"})
                    receiver.write(failed.body)
                    receiver.end()
                    return
                self._wait_or_give_up(failed.fault)
            else:
                self._remember(call, fault)
                return
        raise NotRelayed(400, self.fault.text if self.fault else "")

    def _remember(self, call: ModelCall, fault: Fault | None) -> None:
        if self.gave_up or not call.billed:
            return
        self.fault, self._failed_call = fault, call if fault else None
        if not fault:
            self.answered, self._waited = True, 0

    def _wait_or_give_up(self, fault: Fault) -> None:
        """A short wait keeps the conversation. A long one is the loop's, which first stores the edits."""
        seconds = max(fault.seconds or 0, min(self._waited + 2, 60))
        if self._waited + seconds > self._patience:
            self.fault, self.gave_up = fault, True
            return
        self._note(f"Trying again in {seconds:.0f} s. {fault.text}")
        self._waited += seconds
        self._clock.sleep(seconds)

    def _send(self, call: ModelCall, receiver: Receiver) -> Fault | None:
        """Returns the fault of a reply that broke off. Raises Failed if none began."""
        credential = self._service.credential
        try:
            token = credential.token()
            try:
                return self._exchange(call, token, receiver)
            except Failed as failed:
                if failed.status != 401 or not credential.renew(token):
                    raise
            return self._exchange(call, credential.token(), receiver)
        except Outage as outage:
            raise Failed(Fault("account", str(outage)), 401) from None
        except httpx2.HTTPError as error:
            raise Failed(_unreachable(error)) from None

    def _exchange(self, call: ModelCall, token: str, receiver: Receiver) -> Fault | None:
        url = self._service.url_for(call.api) + call.path
        request = self._client.build_request(
            "POST", url, headers=self._headers(call, token), content=call.body
        )
        with self._account.counting(call) as reader:
            try:
                response = self._client.send(request, stream=True)
            except httpx2.HTTPError as error:
                if not isinstance(error, httpx2.ReadTimeout):  # then the model may have been at work
                    reader.refused()
                raise
            try:
                if not response.is_success:
                    reader.refused()
                    raise self._failure(response, token)
                return self._pass_on(response, reader, receiver)
            finally:
                response.close()

    def _headers(self, call: ModelCall, token: str) -> dict[str, str]:
        """The real key goes where the CLI put the placeholder."""
        headers = {name: value for name, value in call.headers.items() if name not in NOT_SENT}
        for name in KEY_HEADERS:
            if self._placeholder in headers.pop(name, ""):
                headers[name] = f"Bearer {token}" if name == "authorization" else token
        return headers | self._service.credential.headers() | {"accept-encoding": "identity"}

    def _failure(self, response: httpx2.Response, token: str) -> Failed:
        body = next(response.iter_bytes(LARGEST_ERROR), b"")
        if len(token) >= SHORTEST_SECRET:  # a service may quote the key that it turned down
            body = body.replace(token.encode(), b"[the key]")
        said = parse(body.decode(errors="replace").strip().strip("[]"))  # Google may wrap it in a list
        fault = faults.judge(response.status_code, response.headers, said, self._clock.time())
        return Failed(fault, response.status_code, body)

    def _pass_on(self, response: httpx2.Response, reader: ReplyReader, receiver: Receiver) -> Fault | None:
        reader.streamed = "json" not in response.headers.get("content-type", "")
        headers = {name: value for name, value in response.headers.items() if name not in NOT_RETURNED}
        receiver.begin(response.status_code, headers)
        try:
            for block in response.iter_bytes():
                reader.feed(block)
                self.last_traffic = time.monotonic()
                receiver.write(block)
            receiver.end()
        except httpx2.HTTPError as error:  # with no end, half a reply cannot pass for a whole one
            return _unreachable(error)
        except ConnectionError:
            if not reader.complete and not reader.error:
                raise
        reader.finish()
        return faults.judge(200, {}, reader.error, self._clock.time()) if reader.error else None


def _unreachable(error: httpx2.HTTPError) -> Fault:
    host = error.request.url.host
    return Fault("unreachable", f"Otto could not reach the model at {host}: {error or type(error).__name__}")
