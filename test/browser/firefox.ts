// playwright-core stays at 1.64: later ones send emulation.setMediaFeaturesOverride, which Firefox ESR 153 lacks.
import { type Browser, firefox } from "playwright-core";
import { findBrowser } from "./harness.ts";

// Playwright's own profile turns off updates, studies, safe browsing and the connectivity check.
const noBackgroundRequests = {
  "browser.region.network.url": "",
  "browser.topsites.contile.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.blocklist.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.server": "",
  "toolkit.telemetry.unified": false,
};

/** Starts a stock Firefox, driven over WebDriver BiDi. The caller closes it. */
export function launchFirefox(): Promise<Browser> {
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: findBrowser("FIREFOX", "firefox-esr"),
    firefoxUserPrefs: noBackgroundRequests,
    // Without this, a release build ignores services.settings.server.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
  });
}
