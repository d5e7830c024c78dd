"""Prints what a script logs on a page: in_browser.py PAGE SCRIPT [light|dark]."""

import html
import re
import subprocess
import sys
import tempfile
from pathlib import Path

page, script, scheme = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    probed = Path(folder, "page.html")
    probed.write_text(
        Path(page).read_text()
        + "<script>const log = (...words) => document.documentElement.dataset.log ="
        + ' (document.documentElement.dataset.log ?? "") + words.join(" ") + "\\n";'
        + f"try {{ {Path(script).read_text()} }} catch (error) {{ log(error); }}"
        + "</script>"
    )
    document = subprocess.run(
        [
            "chromium",
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={folder}/profile",
            f"--blink-settings=preferredColorScheme={int(scheme == 'light')}",
            "--window-size=1200,2400",
            "--dump-dom",
            probed.as_uri(),
        ],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
print(html.unescape(re.search(r'data-log="([^"]*)"', document)[1]))
