"""Headless Chromium, driven through its DevTools protocol on two pipes. It can resolve no host name."""
import base64
import fcntl
import json
import os
import select
import subprocess

from support.product import TIMEOUT_S

FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    def __init__(self, profile):
        commands, self.writer = os.pipe()
        self.reader, answers = os.pipe()

        def as_descriptors_3_and_4():
            for target, source in enumerate([fcntl.fcntl(each, fcntl.F_DUPFD, 10) for each in (commands, answers)], 3):
                os.dup2(source, target)

        self.process = subprocess.Popen(["chromium", *FLAGS, f"--user-data-dir={profile}", "about:blank"],
                                        env={**os.environ, "HOME": str(profile)}, stderr=subprocess.DEVNULL,
                                        close_fds=False, preexec_fn=as_descriptors_3_and_4)
        os.close(commands)
        os.close(answers)
        self.unread, self.events, self.last_id, self.session = b"", [], 0, {}
        target = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.ask(f"{domain}.enable")
        self.ask("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        os.close(self.writer)  # which ends it
        self.process.wait(TIMEOUT_S)
        os.close(self.reader)

    def _next(self):
        while b"\0" not in self.unread:
            more = select.select([self.reader], [], [], TIMEOUT_S)[0] and os.read(self.reader, 1 << 20)
            assert more, "Chromium does not answer"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def ask(self, method, **params):
        self.last_id += 1
        os.write(self.writer, json.dumps({"id": self.last_id, "method": method, "params": params,
                                          **self.session}).encode() + b"\0")
        while (answer := self._next()).get("id") != self.last_id:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _events(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, path, width=1200):
        """Fails if the page has an error, breaks its own policy, opens a dialog or asks for any other file."""
        self.ask("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.events = []
        self.ask("Page.navigate", url=path.as_uri())
        while not self._events("Page.loadEventFired", "Page.javascriptDialogOpening"):
            self._next()
        self.check()
        assert [each["request"]["url"] for each in self._events("Network.requestWillBeSent")] == [path.as_uri()]

    def check(self):
        assert not self._events("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")

    def evaluate(self, expression):
        answer = self.ask("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.textContent)")

    def focus(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")

    def press(self, *keys):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            self.ask("Input.dispatchKeyEvent", type="keyDown", text="\r" if key == "Enter" else "", **event)
            self.ask("Input.dispatchKeyEvent", type="keyUp", **event)
        self.check()

    def type(self, text):
        self.ask("Input.insertText", text=text)

    def screenshot(self, path, height=None):
        width, whole = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": min(height or whole, whole), "scale": 1}
        path.write_bytes(base64.b64decode(
            self.ask("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]))
