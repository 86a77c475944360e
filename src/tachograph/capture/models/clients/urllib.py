"""The standard library's client. No SDK sends through it, so its model calls are only noticed, and leave a gap."""

from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from tachograph.capture.models.http import notice


def patch(module: Any) -> None:
    do_open = module.AbstractHTTPHandler.do_open

    @wraps(do_open)
    def noticed(handler: Any, http_class: Any, req: Any, **options: Any) -> Any:
        address = urlsplit(req.full_url)
        notice(req.get_method(), address.hostname or "", address.path, req.data)
        return do_open(handler, http_class, req, **options)

    module.AbstractHTTPHandler.do_open = noticed
