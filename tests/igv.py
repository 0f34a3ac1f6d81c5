"""IGV desktop, with no screen and no network: `python -m tests.igv OUT PICTURE.png [LOCUS]`."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree


def open_session(out, picture, locus=None):
    """Load an output folder's session and take a picture. Returns IGV's log, and the session as IGV saves it."""
    out, picture = Path(out).resolve(), Path(picture).resolve()
    with TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "none.tsv").touch()
        (home / "oauth-config.json").write_text(
            '{"client_id":"-","auth_uri":"file:///accounts.google.com","token_uri":"file:///"}'
        )
        preferences = {
            **dict.fromkeys(
                ["PORT_ENABLED", "AUTO_UPDATE_GENOMES", "CIRC_VIEW_ENABLED", "ENABLE_GOOGLE_MENU"], "false"
            ),
            **dict.fromkeys(["IGV.genome.sequence.dir", "MASTER_RESOURCE_FILE_KEY"], home / "none.tsv"),
            "DEFAULT_GENOME_KEY": next((Path(__file__).parents[1] / "igv_sessions/example/genome").glob("*.json")),
            "IGV.Bounds": "0,0,1300,700",
        }
        (home / "prefs.properties").write_text("".join(f"{name}={value}\n" for name, value in preferences.items()))
        script = [
            f'load "{out}/igv_session.xml"',
            *([f"goto {locus}"] if locus else []),
            f"snapshotDirectory {picture.parent}",
            f"snapshot {picture.name}",
            f"saveSession {home}/saved.xml",
            "exit",
        ]
        (home / "script").write_text("\n".join(script) + "\n")
        words = ["xvfb-run", "-a", "-s", "-screen 0 1400x1200x24", "igv", "--igvDirectory", home, "-b", home / "script"]
        environment = os.environ | {"LC_ALL": "C.UTF-8"}
        done = subprocess.run(["timeout", "120", *words], capture_output=True, text=True, check=True, env=environment)
        return done.stdout + done.stderr, ElementTree.parse(home / "saved.xml")


if __name__ == "__main__":
    open_session(*sys.argv[1:])
