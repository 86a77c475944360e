"""websockets, under the realtime and live APIs of OpenAI and Google. What passes is not read."""

from functools import wraps
from typing import Any

from tachograph.capture.models import unread
from tachograph.capture.recorder.harmless import harmless


def patch(client: Any) -> None:
    send_request = client.ClientProtocol.send_request

    @wraps(send_request)
    def noticed(protocol: Any, request: Any) -> None:
        with harmless:
            unread.notice_socket(request.headers.get("host", "").partition(":")[0], request.path)
        send_request(protocol, request)

    client.ClientProtocol.send_request = noticed
