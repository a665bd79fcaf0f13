"""Drives headless Chromium over a pair of pipes, with its DevTools protocol."""

import base64
import json
import os
import select
import subprocess
from itertools import count

_PATIENCE = 120
_FLAGS = [
    "--headless",
    "--no-sandbox",  # Chromium refuses to start as root with it, as in a CI container.
    "--no-zygote",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
]


class Browser:
    """One tab. `events` has all that the page has done since it was opened."""

    def __init__(self, program, profile):
        # Chromium takes the protocol on descriptors 3 and 4.
        shell = ["/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "chromium"]
        command = [*shell, program, *_FLAGS, f"--user-data-dir={profile}"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._numbers, self._buffer, self._session, self.events = count(1), b"", {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def call(self, method, **parameters):
        request = {"id": next(self._numbers), "method": method, "params": parameters}
        self._process.stdin.write(json.dumps(request | self._session).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != request["id"]:
            pass
        assert "result" in reply, reply
        return reply["result"]

    def open(self, path, width=1280, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, expression):
        options = {"returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).textContent")

    def click(self, selector, share=0.5):
        """With the mouse, at that share of the element's width."""
        found = f"document.querySelector({selector!r})"
        self.evaluate(f"{found}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{found}.getBoundingClientRect().toJSON()")
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def screenshot(self, **options):
        return base64.b64decode(self.call("Page.captureScreenshot", **options)["data"])

    def close(self):
        """Chromium ends with its pipe."""
        try:
            self._process.communicate(timeout=_PATIENCE)
        finally:
            self._process.kill()

    def _receive(self):
        while b"\0" not in self._buffer:
            assert select.select([self._process.stdout], [], [], _PATIENCE)[0], "Chromium hangs."
            data = os.read(self._process.stdout.fileno(), 2**20)
            assert data, "Chromium has ended."
            self._buffer += data
        text, self._buffer = self._buffer.split(b"\0", 1)
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message
