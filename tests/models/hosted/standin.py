"""A loopback server that stands in for a service, and does what a test's script says."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from aiohttp import web

from tests.models.hosted.dialects import DIALECTS, Rejected, Say, require

KEY = "sk-dummy-0123456789"
DROP, HANG = "drop", "hang"


@dataclass
class Respond:
    """Any status and body, in place of a reply."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


class StandIn:
    def __init__(self, provider):
        self.provider, self.dialect = provider, DIALECTS[provider]
        self.model = f"{provider}/{self.dialect.model}"
        self.script = lambda call: "B"
        self.key = KEY
        self.calls, self.requests, self.events = [], [], []
        self.in_flight = 0
        self.jobs, self.files, self.uploads = {}, {}, 0
        self.jobs_end = True
        self.after_submit = lambda: None  # May return DROP.

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=1 << 28, middlewares=[self._guard])
        app.router.add_post(self.dialect.path, self._converse)
        app.add_routes(_OpenAIBatches(self).routes() + _AnthropicBatches(self).routes())
        app.add_routes(_GoogleFiles(self).routes())
        self._runner = web.AppRunner(app, handler_cancellation=True, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = self.origin + self.dialect.prefix

    @web.middleware
    async def _guard(self, request, handler):
        self.requests.append(request.headers)
        try:
            key = self.dialect.key(request.headers)
            exempt = self.key is None or request.path == "/resumable"
            require(exempt or key == self.key, f"Incorrect API key provided: {key}", 401)
            if self.provider == "anthropic":
                require("anthropic-version" in request.headers, "anthropic-version is required")
            return await handler(request)
        except Rejected as error:
            body = self.dialect.error(error.status, str(error))
            return web.json_response(body, status=error.status)

    def decide(self, body, headers=None):
        try:
            call = self.dialect.read(body)
        except (ValueError, LookupError) as error:
            raise Rejected(repr(error)) from error
        for part in (p for content in body.get("contents", ()) for p in content["parts"]):
            uri = part.get("fileData", {}).get("fileUri")
            known = not uri or self.files.get(uri.rpartition("/")[2], {}).get("state") == "ACTIVE"
            require(known, "You do not have permission to access the File or it may not exist", 403)
        call.headers, call.number = headers, len(self.calls)
        self.calls.append(call)
        action = self.script(call)
        if isinstance(action, int):
            action = Respond(action)
        elif isinstance(action, str) and action not in (DROP, HANG):
            action = Say(action)
        if isinstance(action, Say):
            action = replace(action, tokens=action.tokens or call.tokens)
        elif isinstance(action, Respond) and action.body is None:
            action = replace(action, body=self.dialect.error(action.status, "Trouble."))
        return call, action

    async def _converse(self, request):
        require(request.content_type == "application/json", "The body must be JSON.", 415)
        call, action = self.decide(await request.json(), request.headers)
        self.in_flight += 1
        self.events.append(("start", call, time.monotonic(), self.in_flight))
        try:
            if action == HANG:
                await asyncio.sleep(60)
            if action == DROP:
                return drop(request)
            if isinstance(action, Respond):
                text = action.body if isinstance(action.body, str) else json.dumps(action.body)
                return web.json_response(text=text, status=action.status, headers=action.headers)
            await asyncio.sleep(action.delay)
            reply = self.dialect.write(call, action)
            if call.body.get("stream"):
                return stream(self.dialect.events(reply))
            return web.json_response(reply, headers={"x-request-id": "r7", "request-id": "r7"})
        finally:
            self.in_flight -= 1
            self.events.append(("end", call, time.monotonic(), self.in_flight))

    def submit(self, request, bodies, describe, **extra):
        require(len(dict(bodies)) == len(bodies), "custom_id must be unique.")
        results = []
        for key, body in reversed(bodies):  # Results come in any order.
            call, action = self.decide(body)
            said = isinstance(action, Say)
            status = 200 if said else action.status
            results.append((key, status, self.dialect.write(call, action) if said else action.body))
        name = f"batch{len(self.jobs)}"
        self.jobs[name] = {"id": name, "results": results, "at": time.time(), **extra}
        if self.after_submit() == DROP:
            return drop(request)
        return web.json_response(describe(self.jobs[name], ended=False))

    def job(self, request):
        require(request.match_info["id"] in self.jobs, "No such batch.", 404)
        return self.jobs[request.match_info["id"]]


def drop(request):
    request.transport.abort()
    return web.Response()


def event_text(events):
    return "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)


def stream(events):
    return web.Response(text=event_text(events), content_type="text/event-stream")


def lines(rows):
    return web.Response(body="".join(json.dumps(row) + "\n" for row in rows).encode())


@dataclass
class _Batches:
    server: StandIn

    async def one(self, request):
        return web.json_response(self.describe(self.server.job(request), self.server.jobs_end))

    async def listing(self, request):
        jobs = [self.describe(job, False) for job in reversed(self.server.jobs.values())]
        return web.json_response({"object": "list", "data": jobs, "has_more": False})


class _OpenAIBatches(_Batches):
    def routes(self):
        return [
            web.post("/v1/files", self.upload),
            web.get("/v1/files/{id}.{kind}/content", self.content),
            web.post("/v1/batches", self.create),
            web.get("/v1/batches", self.listing),
            web.get("/v1/batches/{id}", self.one),
        ]

    async def upload(self, request):
        form = await request.post()
        require(
            form["purpose"] == "batch" and form["file"].filename.endswith(".jsonl"), "Bad file."
        )
        name = f"file{len(self.server.files)}"
        with form["file"].file as file:
            self.server.files[name] = [json.loads(line) for line in file]
        return web.json_response({"id": name})

    async def create(self, request):
        body = await request.json()
        rows = self.server.files[body["input_file_id"]]
        require(all(row["url"] == body["endpoint"] == "/v1/responses" for row in rows), "Bad url.")
        bodies = [(row["custom_id"], row["body"]) for row in rows]
        return self.server.submit(request, bodies, self.describe, metadata=body.get("metadata"))

    def describe(self, job, ended):
        about = {"id": job["id"], "created_at": int(job["at"]), "metadata": job["metadata"]}
        files = {"output_file_id": f"{job['id']}.out", "error_file_id": f"{job['id']}.err"}
        return about | ({"status": "completed", **files} if ended else {"status": "in_progress"})

    async def content(self, request):
        return lines(
            {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}
            for key, status, body in self.server.job(request)["results"]
            if (status == 200) == (request.match_info["kind"] == "out")
        )


class _AnthropicBatches(_Batches):
    def routes(self):
        return [
            web.post("/v1/messages/batches", self.create),
            web.get("/v1/messages/batches", self.listing),
            web.get("/v1/messages/batches/{id}", self.one),
            web.get("/v1/messages/batches/{id}/results", self.content),
        ]

    async def create(self, request):
        rows = (await request.json())["requests"]
        require(all(len(row["custom_id"]) <= 64 for row in rows), "custom_id is too long.")
        bodies = [(row["custom_id"], row["params"]) for row in rows]
        return self.server.submit(request, bodies, self.describe)

    def describe(self, job, ended):
        counts = dict.fromkeys(("succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": job["id"],
            "created_at": datetime.fromtimestamp(job["at"], UTC).isoformat(),
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts | {"processing": len(job["results"])},
        }

    async def content(self, request):
        def result(status, body):
            if status == 200:
                return {"type": "succeeded", "message": body}
            return {"type": "errored", "error": body}

        results = self.server.job(request)["results"]
        return lines({"custom_id": key, "result": result(*rest)} for key, *rest in results)


@dataclass
class _GoogleFiles:
    server: StandIn

    def routes(self):
        return [
            web.post("/upload/{version}/files", self.begin),
            web.post("/resumable", self.finish),
            web.get("/{version}/files/{id}", self.get),
            web.delete("/{version}/files/{id}", self.delete),
        ]

    async def begin(self, request):
        return web.json_response(
            {}, headers={"x-goog-upload-url": f"{self.server.origin}/resumable"}
        )

    async def finish(self, request):
        require(b"ftyp" in (await request.read())[:16], "This is no video.")
        self.server.uploads += 1
        name = f"f{self.server.uploads}"
        file = {"name": f"files/{name}", "uri": f"{self.server.origin}/v1/files/{name}"}
        self.server.files[name] = file = file | {"state": "PROCESSING"}
        return web.json_response({"file": file}, headers={"x-goog-upload-status": "final"})

    async def get(self, request):
        file = self.server.files[request.match_info["id"]]
        file["state"] = "ACTIVE"
        return web.json_response(file)

    async def delete(self, request):
        require(self.server.files.pop(request.match_info["id"], None), "No such file.", 403)
        return web.json_response({})
