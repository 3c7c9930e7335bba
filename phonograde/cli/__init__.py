"""The `phonograde` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import sys
from importlib import import_module
from typing import NoReturn

from phonograde.calls import importing_services
from phonograde_common import __version__
from phonograde_common.errors import PhonogradeError

# Only the chosen command's module is imported.
COMMANDS = {
    "assess": "grade a recording, or a manifest of them",
    "ern": "list the variants that the rules generate from a word",
    "serve": "run the services",
    "load": "replay recordings against a server at real-time pace, and report its latency",
    "rules": "derive rules from your learners' speech",
    "ratings": "rank raters, and average the reliable ratings",
    "train": "fit a grader to your teachers' ratings",
    "evaluate": "report how well a grader agrees with ratings and transcriptions",
    "convert": "turn the public speechocean762 release into manifests and ratings",
    "fetch-vosk": "download Vosk's small English model, for speech with no prompt",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main() -> None:
    # Streams are the unit of parallel work; BLAS threads would only spin between small products.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    parser = Parser(
        prog="phonograde",
        description="Real-time English pronunciation assessment.",
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if sys.argv[1:2] == [name]:
            try:
                with importing_services():
                    module = import_module(f"{__name__}.{name.replace('-', '_')}")
            except PhonogradeError as error:
                sys.exit(f"phonograde: {error}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    try:
        "".join(sys.argv[1:]).encode()
    except UnicodeEncodeError:
        parser.error("the arguments are not valid UTF-8")
    args = parser.parse_args()
    try:
        args.run(args)
        sys.stdout.flush()
    except PhonogradeError as error:
        sys.exit(f"phonograde: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
