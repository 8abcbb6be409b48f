"""Takes a request through the downloader middlewares, by Scrapy's rules.

Scrapy's manager also names, wraps and weighs each step, which costs more than our middlewares do.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from scrapy import Request
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable

Hook = Callable[..., Any]
_RESULTS = (Response, Request)


class Chain:
    """The hooks for responses and for exceptions are in step, with None for one that a middleware lacks."""

    def __init__(
        self,
        for_requests: Sequence[Hook | None],
        for_responses: Sequence[Hook | None],
        for_errors: Sequence[Hook | None],
    ) -> None:
        self._for_requests = [hook for hook in for_requests if hook]
        self._on_the_way_back = list(zip(for_responses, for_errors, strict=True))

    async def download(
        self, request: Request, transfer: Callable[[Request], Awaitable[Response]]
    ) -> Response | Request:
        result: Response | Request | None = None
        try:
            for hook in self._for_requests:
                if (answer := hook(request=request)) is not None and (result := await _checked(hook, answer)):
                    break
            result = result or await transfer(request)
        except Exception as error:  # noqa: BLE001 - raised again unless a middleware handles it
            result, _ = await self._recover(request, error, 0)
        place = 0
        while place < len(self._on_the_way_back) and not isinstance(result, Request):
            for_response, place = self._on_the_way_back[place][0], place + 1
            try:
                if for_response and (answer := for_response(request=request, response=result)) is not result:
                    result = await _checked(for_response, answer) or _refuse(for_response, None)
            except Exception as error:  # noqa: BLE001 - a body that is cut short must reach the retries
                result, place = await self._recover(request, error, place)
        return result

    async def _recover(self, request: Request, error: Exception, start: int) -> tuple[Response | Request, int]:
        """What a middleware gives in place of the error, and the place of the one after it."""
        hooks = [] if isinstance(error, CloseSpider) else self._on_the_way_back[start:]
        for place, (_, hook) in enumerate(hooks, start + 1):
            if hook and (result := await _checked(hook, hook(request=request, exception=error))):
                return result, place
        raise error


async def _checked(hook: Hook, answer: Any) -> Response | Request | None:
    result = answer if isinstance(answer, _RESULTS) else await ensure_awaitable(answer)
    return result if result is None or isinstance(result, _RESULTS) else _refuse(hook, result)


def _refuse(hook: Hook, result: object) -> Response:
    raise TypeError(f"The middleware {getattr(hook, 'func', hook).__qualname__} may not return {type(result).__name__}")
