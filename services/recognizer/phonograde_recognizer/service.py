"""The recognizer as the server runs it: warm, and with its streams sharing one core."""

from phonograde_common.cache import Shared
from phonograde_recognizer.dictation import Dictation
from phonograde_recognizer.peers import CompilerPeer, GraderPeer
from phonograde_recognizer.recognizer import Recognizer
from phonograde_recognizer.rounds import Rounds
from phonograde_recognizer.warmup import warm_up


class RecognizerService(Recognizer):
    def __init__(
        self,
        compiler: CompilerPeer,
        grader: GraderPeer,
        shared: Shared | None,
        dictation: Dictation,
    ) -> None:
        super().__init__(compiler, grader, shared, dictation, Rounds(grader))
        self.methods = {"Assess": self.assess}
        warm_up()
