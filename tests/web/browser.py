"""Just enough of the DevTools protocol to drive Chromium over a pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
import time

import pytest

PATIENCE_S = 60
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --no-proxy-server"
    " --disable-component-update --disable-sync --disable-dev-shm-usage --remote-debugging-pipe"
)


class Browser:
    def __init__(self, folder):
        program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium on PATH")
        flags = [
            *_FLAGS.split(),
            f"--user-data-dir={folder}",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        # Chromium reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._unread, self._number, self._session, self.events = b"", 0, {}, []
        self.new_tab()

    def new_tab(self):
        """Opens a window and goes to it. Gives what `go_to` takes."""
        self._session = {}
        target = self.call("Target.createTarget", url="about:blank", newWindow=True)
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        return self._session

    def close_tab(self):
        target = self.call("Target.getTargetInfo")["targetInfo"]["targetId"]
        self._session = {}
        self.call("Target.closeTarget", targetId=target)

    def go_to(self, tab):
        self._session = tab

    def close(self):
        self._process.terminate()
        self._process.communicate()

    def call(self, method, **params):
        self._number += 1
        self._deadline = time.monotonic() + PATIENCE_S  # for the whole call, since a stream never falls silent
        request = {"id": self._number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self._number:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            left = self._deadline - time.monotonic()
            assert left > 0 and select.select([self._process.stdout], [], [], left)[0], "Chromium did not answer"
            data = self._process.stdout.read(1 << 20)
            assert data, "Chromium has exited"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def open(self, url, size=(1280, 960), scheme="dark"):
        self.call(
            "Emulation.setDeviceMetricsOverride", width=size[0], height=size[1], deviceScaleFactor=1, mobile=False
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.told("Page.loadEventFired"):
            self.events.append(self._receive())

    def told(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, selector, words):
        """Gives the element's text once it holds the words."""
        return self.value(f"""new Promise((found) => {{
            const element = document.querySelector({json.dumps(selector)});
            const look = () => element.textContent.includes({json.dumps(words)}) && found(element.textContent);
            new MutationObserver(look).observe(element, {{childList: true, subtree: true}});
            look();
        }})""")

    def until(self, expression):
        """Gives the expression's value once it is true."""
        return self.value(f"""new Promise((found) => {{
            const look = () => ({expression}) ? found({expression}) : setTimeout(look, 20);
            look();
        }})""")

    def texts(self, selector):
        """What can be read of each element, which leaves out whatever is hidden or folded away."""
        return self.value(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((each) => each.checkVisibility()).map((each) => each.innerText.replace(/\\s+/g, " ").trim())""")

    def tap(self, selector):
        """Touches the middle of an element with a finger."""
        point = self.value(f"""(() => {{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: "center"}});
            const box = element.getBoundingClientRect();
            return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
        }})()""")
        self.call("Emulation.setTouchEmulationEnabled", enabled=True)
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[point])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key)

    def screenshot(self, path):
        whole = self.call("Page.getLayoutMetrics")["cssContentSize"] | {"scale": 1}
        picture = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip=whole)
        path.write_bytes(base64.b64decode(picture["data"]))
