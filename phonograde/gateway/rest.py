"""`POST /v1/assess` and `POST /v1/token`."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Security
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.datastructures import UploadFile

from phonograde.gateway.guard import MAX_TOKEN_SECONDS, TOKEN_SECONDS, credential
from phonograde.gateway.problems import Problem, invalid
from phonograde.gateway.schemas import schema_of
from phonograde.results import as_dict
from phonograde_common.errors import InputError
from phonograde_common.packs import BUILT_IN
from phonograde_protos.v1.assessment_pb2 import Result
from phonograde_protos.v1.ern_compiler_pb2 import RulePack
from phonograde_protos.v1.recognizer_pb2 import AssessConfig

ASSESS_PATH, TOKEN_PATH = "/v1/assess", "/v1/token"
REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Bad input, no valid key, or (429) at capacity"},
    503: {"model": Problem, "description": "The recognizer cannot be reached"},
}

bearer = HTTPBearer(auto_error=False, description="An API key or a token, if the server has keys")
router = APIRouter(dependencies=[Security(bearer)], responses=REFUSALS)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field("", description="The prompt that was read")
    l1: str = Field("", description=f"A rule pack: {', '.join(BUILT_IN)}")
    rules: str = Field("", description="The contents of a rule file, instead of `l1`")
    nbest: int = Field(5, ge=1, le=50, description="Hypotheses for each word")
    grader: str = Field("default", description="default, rules, or a trained grader's name")
    strictness: float = Field(0.5, ge=0, le=1, description="Higher marks more phones as wrong")
    unscripted: bool = Field(False, description="There is no prompt: find the words")
    transcribe: bool = Field(False, description="Name what was said outside the prompt")

    def config(self) -> AssessConfig:
        if not self.text and not self.unscripted:
            raise InputError("give the prompt in the field text, or set unscripted")
        if self.l1 and self.rules:
            raise InputError("give l1 or rules, not both")
        pack = RulePack(text=self.rules) if self.rules else RulePack(l1=self.l1)
        return AssessConfig(rules=pack, **self.model_dump(exclude={"l1", "rules"}))


class Token(BaseModel):
    token: str
    expires_in: int = Field(description="Seconds")


def _form_schema() -> dict[str, Any]:
    audio = {"type": "string", "format": "binary", "description": "WAV, FLAC, MP3, Ogg, WebM, M4A"}
    fields = {"audio": audio} | Options.model_json_schema()["properties"]
    schema = {"type": "object", "properties": fields, "required": ["audio"]}
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}


# The form is read here, because FastAPI would read it before any key is checked, and onto disk.
@router.post(
    ASSESS_PATH,
    summary="Grade a recording",
    responses={200: {"content": {"application/json": {"schema": schema_of(Result.DESCRIPTOR)}}}},
    openapi_extra={"requestBody": _form_schema()},
)
async def assess(request: Request) -> JSONResponse:
    """A take that cannot be graded is a result too: check `status`."""
    request.state.guard.check(credential(request))
    with request.state.uploads.receiving(request) as upload:
        form = await upload.form()
        try:
            audio = form.get("audio")
            if not isinstance(audio, UploadFile):
                raise InputError("send the recording as a file, in the field audio")
            fields = {name: value for name, value in form.items() if name != "audio" and value}
            result = await upload.assess(audio.file, Options.model_validate(fields).config())
        except ValidationError as error:
            raise invalid(error.errors()) from None
        finally:
            await form.close()
    return JSONResponse(await asyncio.to_thread(as_dict, result))


@router.post(TOKEN_PATH, summary="Trade an API key for a short-lived token")
async def token(
    request: Request, seconds: Annotated[int, Query(ge=1, le=MAX_TOKEN_SECONDS)] = TOKEN_SECONDS
) -> Token:
    """Call this from your own server, and give the token to the page."""
    return Token(token=request.state.guard.issue(credential(request), seconds), expires_in=seconds)
