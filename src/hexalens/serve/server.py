"""The endpoints and the page, behind the guard."""

import socket
import warnings

import uvicorn
from nicegui import ui

from hexalens.errors import HexalensError
from hexalens.model.predictor import Model
from hexalens.progress import say
from hexalens.serve.guard import Rules
from hexalens.serve.page import Page
from hexalens.serve.rest import rest_app


def serve(model: Model, host: str, port: int, rules: Rules) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise HexalensError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    model.warm_up()

    def page() -> None:
        Page(model, rules)

    app = rest_app(model, rules)
    ui.page("/")(page)
    ui.run_with(app, title="Hexalens", favicon="🦗", show_welcome_message=False)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    say(f"Serving {model.name}\nPage: {address}\nREST: {address}/docs\nCtrl-C stops it.")
    config = uvicorn.Config(rules.around(app), log_level="warning", timeout_graceful_shutdown=5)
    # NiceGUI looks at every object in the process, torch's deprecated ones among them.
    warnings.filterwarnings("ignore", category=FutureWarning, module="nicegui")
    uvicorn.Server(config).run([listener])
