"""`phonograde fetch-vosk`"""

import argparse
import http.client
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from urllib.request import urlopen

from phonograde_common.errors import UnavailableError
from phonograde_recognizer.dictation import MODEL_NAME, default_model_folder

URL = f"https://alphacephei.com/vosk/models/{MODEL_NAME}.zip"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", default=URL, help="a mirror of the zip file (default %(default)s)")


def run(args: argparse.Namespace) -> None:
    folder = default_model_folder()
    if not folder.exists():
        print(f"Fetching {args.url}", file=sys.stderr)
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as work:
                archive = Path(work, "model.zip")
                with urlopen(args.url, timeout=60) as response, archive.open("wb") as file:
                    shutil.copyfileobj(response, file)
                with zipfile.ZipFile(archive) as opened:
                    opened.extractall(work)
                Path(work, MODEL_NAME).rename(folder)
        except (OSError, ValueError, zipfile.BadZipFile, http.client.HTTPException) as error:
            raise UnavailableError(f"could not fetch {MODEL_NAME}: {error}") from None
    print(folder)
