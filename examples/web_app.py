"""A chat service for many users, each with a memory of their own.

    APP_TOKENS='{"a-long-secret": "ana"}' ANTHROPIC_API_KEY=... uvicorn examples.web_app:app

    curl localhost:8000/chat -H 'Authorization: Bearer a-long-secret' \\
        --json '{"messages": [{"role": "user", "content": "I am vegetarian"}]}'
"""

import json
import os
import secrets
from contextlib import asynccontextmanager
from typing import Annotated, Literal

import anthropic
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

from holdover import InputError, NotFoundError
from holdover.anthropic import MemoryMiddleware, for_user

MODEL = "claude-sonnet-5-6"


class Message(BaseModel):
    role: Literal["user", "assistant"]
    content: str = Field(min_length=1, max_length=50_000)


class Chat(BaseModel):
    messages: list[Message] = Field(min_length=1, max_length=500)


@asynccontextmanager
async def lifespan(app: FastAPI):
    tokens = json.loads(os.environ["APP_TOKENS"])
    with MemoryMiddleware() as memory:  # it has no user of its own, so a call that names no one gets no memory
        async with anthropic.AsyncAnthropic(middleware=[memory]) as claude:
            yield {"tokens": tokens, "memory": memory, "claude": claude}


async def signed_in(request: Request, given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
    """Put your own sign-in here. The user must come from it, and never from the request's body."""
    for token, user in request.state.tokens.items():
        if secrets.compare_digest(token.encode(), given.credentials.encode()):
            return user
    raise HTTPException(401, "Unknown token.")


User = Annotated[str, Depends(signed_in)]
app = FastAPI(lifespan=lifespan)


@app.post("/chat")
async def chat(body: Chat, user: User, request: Request):
    try:
        reply = await request.state.claude.messages.create(
            model=MODEL, max_tokens=4096, messages=body.model_dump()["messages"], extra_headers=for_user(user)
        )
    except anthropic.APIError as error:
        raise HTTPException(502, "The model did not answer.") from error
    return {"reply": "".join(block.text for block in reply.content if block.type == "text")}


# The library blocks, so these two are plain functions, which FastAPI runs in threads.
@app.get("/memories")
def memories(user: User, request: Request):
    with request.state.memory.open(user) as memory:
        return [{"id": each.id, "content": each.content} for each in memory.memories()]


@app.delete("/memories/{memory_id}", status_code=204)
def erase(memory_id: str, user: User, request: Request):
    with request.state.memory.open(user) as memory:
        try:
            memory.erase(memory_id)
        except (InputError, NotFoundError) as error:
            raise HTTPException(404, "No such memory.") from error
