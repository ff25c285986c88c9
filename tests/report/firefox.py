"""Run a script on a page in Firefox. Playwright drives only a patched build, so this speaks WebDriver BiDi itself."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect


@contextmanager
def firefox(program, profile):
    """Gives a function from a page's address and a script to that script's result."""
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://127\.0\.0\.1:\d+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                numbers = count()

                def call(method, **params):
                    socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
                    return json.loads(socket.recv(timeout=60))["result"]

                def run(url, script):
                    call("browsingContext.navigate", context=tab, url=url, wait="complete")
                    expression = f"({script})().then(JSON.stringify)"
                    answer = call("script.evaluate", expression=expression, target={"context": tab}, awaitPromise=True)
                    assert answer["type"] == "success", answer
                    return json.loads(answer["result"]["value"])

                call("session.new", capabilities={})
                tab = call("browsingContext.create", type="tab")["context"]
                yield run
        finally:
            process.terminate()
