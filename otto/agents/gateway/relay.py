"""Sending an admitted request: with the real key, within the cap, and again if that can help."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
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


class Discarding:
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


@dataclass
class Trouble:
    """The failures of one model since its last good reply."""

    call: ModelCall  # this and the next two are of the latest
    fault: Fault
    at: float
    since: float
    replies: int  # of any model, until then
    given_up: bool = False  # the CLI's own tries would add nothing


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
        self._troubles: dict[str, Trouble] = {}  # by model, since a CLI asks smaller ones on the side
        self._replies = 0
        self.last_traffic = 0.0
        self.waited = 0.0  # seconds, in all
        self.capped = False  # a request was held back for the cap

    @property
    def answered(self) -> bool:
        return self._replies > 0

    def forward(self, call: ModelCall, receiver: Receiver) -> None:
        """Raises NotRelayed, with a status that no CLI tries again, or ConnectionError."""
        try:
            with self._account.turn(call):
                self._send_patiently(call, receiver)
        except CapReached:
            self.capped = True
            raise NotRelayed(400, CAP_REACHED) from None

    def last_fault(self) -> Fault | None:
        """The latest that the conversation did not get past. If it is unclear whose, a greeting shows it."""
        recent = [trouble for trouble in self._troubles.values() if self._replies - trouble.replies < 2]
        if not recent:
            return None
        trouble = max(recent, key=lambda trouble: trouble.at)
        if trouble.fault.is_unclear and self._works(trouble.call.without_the_ticket()):
            return trouble.fault.on_this_ticket_alone()
        return trouble.fault

    def close(self) -> None:
        self._client.close()

    def _works(self, call: ModelCall) -> bool:
        try:
            with self._account.turn(call):
                return self._send(call, Discarding()) is None
        except (Failed, CapReached):
            return False

    def _send_patiently(self, call: ModelCall, receiver: Receiver) -> None:
        while not (trouble := self._troubles.get(call.model)) or not trouble.given_up:
            receiver.check()
            try:
                fault = self._send(call, receiver)
            except Failed as failed:
                if call.billed and failed.fault.kind in faults.PASSING:
                    self._wait_or_give_up(self._remember(call, failed.fault))
                    continue
                receiver.begin(failed.status, {"content-type": "application/json"})
                receiver.write(failed.body)  # the CLI may know a way, such as a shorter conversation
                receiver.end()
                fault = failed.fault
            if call.billed and fault:
                self._remember(call, fault)
            elif call.billed:
                self._replies += 1
                self._troubles.pop(call.model, None)
            return
        raise NotRelayed(400, trouble.fault.text)

    def _remember(self, call: ModelCall, fault: Fault) -> Trouble:
        now, before = self._clock.time(), self._troubles.get(call.model)
        trouble = Trouble(call, fault, at=now, since=before.since if before else now, replies=self._replies)
        self._troubles[call.model] = trouble
        return trouble

    def _wait_or_give_up(self, trouble: Trouble) -> None:
        """A short wait keeps the conversation. A long one is the loop's, which first stores the edits."""
        lasted = trouble.at - trouble.since
        seconds = max(trouble.fault.seconds or 0, min(lasted + 2, 60))
        if lasted + seconds > self._patience:
            trouble.given_up = True
            return
        self._note(f"Trying again in {seconds:.0f} s. {trouble.fault.text}")
        self.waited += seconds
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
            return replace(_unreachable(error), seconds=0)
        except ConnectionError:
            if not reader.complete and not reader.error:
                raise
        reader.finish()
        return faults.judge(200, {}, reader.error, self._clock.time()) if reader.error else None


def _unreachable(error: httpx2.HTTPError) -> Fault:
    host = error.request.url.host
    return Fault(
        "unreachable", f"Otto could not reach the model at {host}: {str(error) or type(error).__name__}"
    )
