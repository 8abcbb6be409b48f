"""Finds Chromium, and starts it so that it can reach the network only through the crawler."""

import shutil
import sys
from typing import Any

from playwright.async_api import Browser, Error
from scrapy.settings import BaseSettings, Settings
from scrapy_playwright.handler import Config
from scrapy_playwright.provider import PlaywrightBrowserProvider

from crawler.addons.render.renderer import NoRendererError
from crawler.core.system import installed_browsers, is_root, shell_word

# The headless shells come first: they start and load pages faster.
_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)
_NOWHERE = "nowhere.invalid:1"
# Chromium heeds only the last such switch, so this repeats those of Playwright's features that matter here.
_UNWANTED_FEATURES = (
    "AimEnabled,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,OptimizationHints,PaintHolding,"
    # Each window's address bar would be two pages of its own, and each page would get a new frame host.
    "PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIOmniboxPopup,"
    "RenderDocument,SpareRendererForSitePerProcess"
)
_SWITCHES = (
    f"--disable-features={_UNWANTED_FEATURES}",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--disable-remote-fonts",
    "--js-flags=--max-old-space-size=1024",
)


def program_options(settings: BaseSettings, *, has_window: bool = False) -> dict[str, Any]:
    programs = [name for name in _PROGRAMS if not (has_window and "headless" in name)] + installed_browsers()
    return {
        "executable_path": settings["CHROMIUM_PATH"] or next(filter(None, map(shutil.which, programs)), None),
        "chromium_sandbox": not is_root(),  # As root, Chromium does not start with it.
    }


def provider_for(settings: Settings, tunnel_port: int, *, loads_images: bool = False) -> PlaywrightBrowserProvider:
    """PLAYWRIGHT_LAUNCH_OPTIONS go on top of ours, except for the switches that block direct connections."""
    config = Config.from_settings(settings)
    options = config.launch_options
    # The crawler answers a page's requests itself, and whatever else the browser tries leads nowhere. WebSockets
    # alone prefer the proxy named under `socks`. Plain http reaches the tunnel only so that a tab can log in to it.
    tunnel = f"127.0.0.1:{tunnel_port}"
    proxies = f"--proxy-server=http={tunnel};https={_NOWHERE};socks=http://{tunnel}"
    images = [] if loads_images else ["--blink-settings=imagesEnabled=false"]
    window = ["--window-size=8,8"] if options.get("headless", True) else []
    config.launch_options = {
        **program_options(settings),
        "ignore_default_args": ["--disable-popup-blocking"],
        "handle_sigint": False,  # The crawl finishes its open pages first.
        "handle_sigterm": False,
        **options,
        "args": [*options.get("args", ()), *_SWITCHES, *images, *window, proxies],
        "proxy": None,
    }
    config.browser_type_name, config.cdp_url, config.connect_url = "chromium", None, None
    return PlaywrightBrowserProvider(config)


async def launch(provider: PlaywrightBrowserProvider) -> Browser:
    await provider.start()
    try:
        browser: Browser = await provider.launch_browser()
    except Error as error:
        raise explain_failure(error.message, provider.config.launch_options["executable_path"]) from None
    return browser


def explain_failure(message: str, program: str | None) -> NoRendererError:
    install = f"{shell_word(sys.executable)} -m playwright install --with-deps chromium"
    if "executable doesn't exist" in message.lower():
        where = f" at {program}" if program else ""
        advice = f"Some pages need a browser, and there is no Chromium{where}. Install one with: {install}"
        return NoRendererError("needs a browser, and Chromium was not found", advice)
    if "sandbox" in message.lower().replace("--no-sandbox", ""):
        advice = "Chromium could not start its sandbox. Allow user namespaces, or install chromium-sandbox."
    else:
        advice = f"Chromium did not start ({message.splitlines()[0]}). Install another with: {install}"
    return NoRendererError("needs a browser, and Chromium did not start", advice)
