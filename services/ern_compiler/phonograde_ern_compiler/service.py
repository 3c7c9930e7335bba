"""The ERN compiler's gRPC shell."""

import grpc

from phonograde_common.rpc import answering
from phonograde_ern_compiler.compiler import Compiler
from phonograde_protos.v1.ern_compiler_pb2 import (
    CompileRequest,
    CompileResponse,
    ListVariantsRequest,
    ListVariantsResponse,
)
from phonograde_protos.v1.ern_compiler_pb2_grpc import ErnCompilerServicer


class CompilerService(ErnCompilerServicer):
    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler

    def Compile(self, request: CompileRequest, context: grpc.ServicerContext) -> CompileResponse:
        with answering(context):
            return self.compiler.compile(request)

    def ListVariants(
        self, request: ListVariantsRequest, context: grpc.ServicerContext
    ) -> ListVariantsResponse:
        with answering(context):
            return self.compiler.list_variants(request)
