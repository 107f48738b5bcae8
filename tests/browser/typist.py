"""Someone who types at a steady pace, by the page's clock, so that no test depends on time."""

RUSSIAN = dict(zip("йцукенгшщзфывапролдячсмить", "QWERTYUIOPASDFGHJKLZXCVBNM", strict=True))


class Typist:
    def __init__(self, page):
        self.page, self.browser = page, page.context.new_cdp_session(page)
        page.clock.install(time=0)
        page.clock.pause_at(3600)

    def type(self, text):
        for letter in text:
            if letter in RUSSIAN:  # Playwright's keyboard has only the US layout.
                key = {"key": letter, "code": f"Key{RUSSIAN[letter]}", "text": letter}
                self.browser.send("Input.dispatchKeyEvent", {"type": "keyDown", **key})
            else:
                self.page.keyboard.type(letter)
            self.page.clock.run_for(120)

    def pause(self):
        self.page.clock.run_for(1000)
