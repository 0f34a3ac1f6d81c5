"""The pages and files that the browser may ask for: our own, the output folder's, and the study's videos."""

import json
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

import polars as pl
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from behavgenome.core import intervals
from behavgenome.core.errors import InputError
from behavgenome.core.tables import split
from behavgenome.core.timeline import day_name
from behavgenome.formats import bed
from behavgenome.stats import _stored as load
from behavgenome.store import clip_times, video_paths
from behavgenome.store.output import Location, Output
from behavgenome.web.catalogue import describe
from behavgenome.web.server import Viewer

_PAGE = Path(__file__).parent / "page"
_OURS = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"
# A folder that someone sent could hold any page, and must not run it with this one's rights.
_THEIRS = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class _Headers:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {
            "content-security-policy": _THEIRS if scope.get("path", "").startswith("/out/") else _OURS,
            "x-content-type-options": "nosniff",
            "referrer-policy": "no-referrer",  # the address holds the secret
            "cache-control": "no-cache",
            "cross-origin-resource-policy": "same-origin",  # no other site may embed the videos
        }

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *((k.encode(), v.encode()) for k, v in headers.items())]
            await send(message)

        await self.app(scope, receive, with_headers)


def _igv() -> Path:
    """Found without importing its package, which would import IPython."""
    spec = find_spec("igv_notebook")
    return Path((spec and spec.origin) or "").parent / "js" / "igv.iife.js"


class _Study:
    def __init__(self, output: Output, flagged: Mapping[str, Sequence[str]]) -> None:
        self.output, self.folder = output, output.folder.resolve()
        self.catalogue = json.dumps(describe(output, flagged))

    def _inside(self, name: str) -> Path:
        path = (self.folder / name.replace("\0", "")).resolve()
        hidden = not path.is_relative_to(self.folder) or any(p[0] == "." for p in path.relative_to(self.folder).parts)
        if hidden or not path.is_file():
            raise HTTPException(404)
        return path

    def about(self, request: Request) -> Response:
        return Response(self.catalogue, media_type="application/json")

    def file(self, request: Request) -> Response:
        return FileResponse(self._inside(request.path_params["name"]))

    def day(self, request: Request) -> Response:
        """One day of a BED file, so that a long study loads no slower than a short one."""
        lines = bed.chromosome(self._inside(request.path_params["name"]), request.path_params["chrom"])
        return Response(lines, media_type="text/plain")

    def search(self, request: Request) -> Response:
        """The place of a typed time. One with no date is on the day in view."""
        text, day, genome = (
            request.query_params.get("text", ""),
            request.query_params.get("day", ""),
            self.output.genome,
        )
        try:
            start, end = clip_times.span(genome, text, day)
        except InputError as error:
            return JSONResponse({"error": str(error)})
        first = genome.place(intervals.spans([start], [end])).row(0, named=True)
        return JSONResponse(first)

    def moment(self, request: Request) -> Response:
        """The clips that show a moment, with their videos."""
        chrom, at = request.path_params["chrom"], request.path_params["at"]
        if at >= self.output.genome.sizes.get(chrom, 0):
            raise HTTPException(404)
        at += self.output.genome.origins[chrom]
        clips = pl.concat(
            [clip_times.clips(self.output, at), clip_times.untracked_videos(self.output, at)], how="diagonal"
        )
        videos = self.output.table("videos").with_row_index("video").drop("path")
        return JSONResponse(clips.join(videos, ["source", "clip"], "left", maintain_order="left").to_dicts())

    def video(self, request: Request) -> Response:
        paths, index = self.output.table("videos")["path"], request.path_params["index"]
        path = video_paths.find(self.folder, paths[index]) if index < len(paths) else None
        if not (path and clip_times.is_video(path.resolve())):
            raise HTTPException(404)
        return FileResponse(path)


def create(output: Output, flagged: Mapping[str, Sequence[str]]) -> Starlette:
    study = _Study(output, flagged)
    routes = [
        Route("/study.json", study.about),
        Route("/out/{name:path}", study.file),
        Route("/day/{chrom}/{name:path}", study.day),
        Route("/search", study.search),
        Route("/moment/{chrom}/{at:int}", study.moment),
        Route("/video/{index:int}", study.video),
        Route("/igv.js", lambda request: FileResponse(_igv(), media_type="text/javascript")),
        Mount("/", StaticFiles(directory=_PAGE, html=True)),
    ]
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])  # against DNS rebinding
    return Starlette(routes=routes, middleware=[hosts, Middleware(_Headers)])


def _flagged(output: Output) -> dict[str, list[str]]:
    """The animals that used the cage unusually, by chromosome."""
    if "space_use" not in load.names(output.folder):
        return {}
    days = split(load.read(output.folder, "space_use").filter("unusual"), "day")
    return {day_name(day): days[str(day)]["animal"].to_list() for day in output.genome.days if str(day) in days}


def view(out: Location, *, port: int | None = None) -> Viewer:
    """Serve an output folder to this computer alone, at a secret address, until the viewer is closed or Python ends.

    Parameters
    ----------
    out : path
        The output folder of a run.
    port : int, optional
        By default it is 8765, or the next one that is free.

    Returns
    -------
    Viewer
        Its `url` is the address, `open()` shows it in the web browser, and `close()` stops it. As the last value of a
        notebook's cell, it shows the browser there.

    Notes
    -----
    Time that was not recorded, or in which an animal was out of view, is marked behind each track, so that a gap does
    not look like stillness. A moment has a video only if this computer can reach its file.

    Examples
    --------
    >>> import behavgenome
    >>> with behavgenome.view("out") as viewer:
    ...     print(viewer.url)
    http://127.0.0.1:.../
    """
    output = Output.open(out)
    return Viewer(create(output, _flagged(output)), port)
