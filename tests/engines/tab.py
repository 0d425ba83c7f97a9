"""A browser's tab, in the few verbs that a clinician's journeys need."""

import time

from django.conf import settings

ENTER, CONTROL, TAB, RIGHT = "\ue007", "\ue009", "\ue004", "\ue014"
QUIET_PAGE = "/static/js/reading/storage.js"  # any address of the site that runs nothing, for cookies and storage
PATIENCE_SECONDS = 60
CONTROLS = "a, button, label, [role=button]"
FIND = """
    const [selector, text] = arguments;
    const shown = [...document.querySelectorAll(selector)].filter((each) => each.getClientRects().length);
    const ready = document.readyState === "complete";
    return (ready && shown.find((each) => each.textContent.trim().startsWith(text))) || null;
"""


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, what()
        time.sleep(0.05)
    return found


class Tab:
    def __init__(self, driver, site, client):
        self.driver, self.site, self.client = driver, site, client

    def open(self, address):
        self.driver.get(address if address.startswith("http") else self.site + address)

    def enter_as(self, member):
        self.client.force_login(member.user)
        self.open(QUIET_PAGE)
        name = settings.SESSION_COOKIE_NAME
        self.driver.add_cookie({"name": name, "value": self.client.cookies[name].value, "path": "/"})
        self.open(f"/studies/{member.study.slug}/")
        self.find("#passage")

    def reload(self):
        self.driver.refresh()

    def resize(self, width, height):
        self.driver.set_window_size(width, height)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector, text=""):
        """Waits for a visible element whose text begins so."""
        from selenium.common import JavascriptException

        def look():
            try:
                return self.run(FIND, selector, text)
            except JavascriptException:  # the page was left meanwhile
                return None

        return wait_until(look, lambda: f"no {selector} {text!r} in:\n{self.run('return document.body.innerText')}")

    def arrive_at(self, heading):
        self.find("h1", heading)
        assert self.run("return document.documentElement.scrollWidth <= innerWidth")

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)

    def point_at(self, text, selector=CONTROLS):
        element = self.find(selector, text)
        self.run("arguments[0].scrollIntoView({block: 'nearest'})", element)
        return self.actions().move_to_element(element)

    def click(self, text, selector=CONTROLS):
        """At a person's pace: any quicker, and a click could be the second half of a double one."""
        self.point_at(text, selector).click().perform()
        time.sleep(0.8)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def press_control_enter(self):
        self.actions().key_down(CONTROL).send_keys(ENTER).key_up(CONTROL).perform()

    def type(self, selector, text):
        self.find(selector).send_keys(text)
