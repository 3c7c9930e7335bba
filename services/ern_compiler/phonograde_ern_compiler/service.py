"""The ERN compiler as the server runs it: warm, and with its calls under their gRPC names."""

from phonograde_common.cache import Shared
from phonograde_common.packs import BUILT_IN, resolve
from phonograde_common.rpc import Methods
from phonograde_ern_compiler.compiler import Compiler, compile_entry
from phonograde_protos.v1.ern_compiler_pb2 import Entry, RulePack

UNLISTED_WORD = "phonograde"  # loads the dictionary, and then the model that guesses


class CompilerService(Compiler):
    def __init__(self, shared: Shared | None) -> None:
        super().__init__(shared)
        self.methods: Methods = {"Compile": self.compile, "ListVariants": self.list_variants}
        for name in BUILT_IN:
            compile_entry(resolve(RulePack(l1=name)), Entry(spelling=UNLISTED_WORD))
