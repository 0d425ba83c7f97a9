"""Firefox and WebKit, as Debian builds them, driven through WebDriver."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.conftest import skip_outside_ci
from tests.engines.tab import QUIET_PAGE, Tab

# Firefox resolves no name but localhost, and starts none of its own services.
NO_BACKGROUND_NETWORKING = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        skip_outside_ci(f"these tests need {names[-1]} on PATH")
    return found


@contextmanager
def firefox(environment):
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    for name, value in NO_BACKGROUND_NETWORKING.items():
        options.set_preference(name, value)
    path = program(os.environ.get("GECKODRIVER", ""), "geckodriver")
    service = webdriver.FirefoxService(path, env=environment | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"})
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextmanager
def webkit(environment):
    """WebKitGTK has no headless mode, so it gets a display of its own."""
    from selenium import webdriver

    path = program("WebKitWebDriver")
    command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        try:
            without_gpu = {"DISPLAY": f":{display.stdout.readline().strip()}", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
            service = webdriver.WebKitGTKService(path, env=environment | without_gpu)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            display.terminate()


@pytest.fixture(scope="module", params=[firefox, webkit], ids=["firefox", "webkit"])
def driver(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("browser")
    with request.param({"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}) as started:
        yield started


@pytest.fixture
def tab(driver, live_server, client, settings):
    """A browser that is signed out and has nothing stored."""
    settings.SITE_URL = live_server.url
    opened = Tab(driver, live_server.url, client)
    opened.resize(1366, 900)
    yield opened
    opened.open(QUIET_PAGE)
    driver.delete_all_cookies()
    opened.run("localStorage.clear()")
