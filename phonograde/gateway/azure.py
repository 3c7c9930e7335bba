"""Azure's short-audio call for pronunciation assessment. docs/azure.md lists what differs."""

import asyncio
import base64
from http import HTTPStatus
from io import BytesIO
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, Request, Security
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import APIKeyHeader
from pydantic import ValidationError

from phonograde.gateway.azure_result import Parameters, azure_result
from phonograde.gateway.guard import credential
from phonograde.gateway.problems import invalid
from phonograde.gateway.rest import REFUSALS
from phonograde_common.errors import InputError
from phonograde_protos.v1.ern_compiler_pb2 import RulePack
from phonograde_protos.v1.recognizer_pb2 import AssessConfig

ASSESS_PATH = "/speech/recognition/conversation/cognitiveservices/v1"
RESOURCE_PATH = f"/stt{ASSESS_PATH}"  # as it is under a resource's own host name
TOKEN_PATH = "/sts/v1.0/issueToken"
AUDIO = {"schema": {"type": "string", "format": "binary"}}

key_header = APIKeyHeader(name="Ocp-Apim-Subscription-Key", auto_error=False)
router = APIRouter(tags=["Azure"], dependencies=[Security(key_header)], responses=REFUSALS)


@router.post(RESOURCE_PATH, include_in_schema=False)
@router.post(
    ASSESS_PATH,
    summary="Grade a recording, and answer in Azure's form",
    openapi_extra={"requestBody": {"content": {"audio/wav": AUDIO, "audio/ogg": AUDIO}}},
)
async def assess(
    request: Request,
    language: Annotated[str, Query(pattern=r"^[eE][nN](-|$)", examples=["en-US"])],
    pronunciation_assessment: Annotated[str, Header(description="Base64 of the JSON parameters")],
    l1: Annotated[str, Query(description="A rule pack. Not one of Azure's parameters")] = "",
) -> JSONResponse:
    if request.state.guard.secrets and not credential(request):
        raise HTTPException(HTTPStatus.FORBIDDEN, "the Ocp-Apim-Subscription-Key header is missing")
    request.state.guard.check(credential(request))
    parameters = _parameters(pronunciation_assessment)
    # `nbest` keeps its default whatever NBestPhonemeCount is, because grades rest on the N-best.
    config = AssessConfig(
        text=parameters.text, unscripted=not parameters.text, rules=RulePack(l1=l1)
    )
    with request.state.uploads.receiving(request) as upload:
        body = b"".join([chunk async for chunk in upload.body()])
        result = await upload.assess(BytesIO(body), config)
    return JSONResponse(await asyncio.to_thread(azure_result, result, parameters))


@router.post(TOKEN_PATH, summary="Trade an API key for a token", response_class=PlainTextResponse)
async def issue_token(request: Request) -> str:
    token: str = request.state.guard.issue(credential(request))
    return token


def _parameters(header: str) -> Parameters:
    try:
        return Parameters.model_validate_json(base64.b64decode(header))
    except ValidationError as error:
        raise InputError(f"Pronunciation-Assessment: {invalid(error.errors())}") from None
    except ValueError:
        raise InputError("Pronunciation-Assessment: the header must be base64") from None
