"""The page on which a person drops a photo, a recording or both."""

import io
from functools import partial

from nicegui import run, ui
from nicegui.events import UploadEventArguments

from hexalens.data.media import SUFFIXES
from hexalens.evaluate.replies import Reply
from hexalens.model.predictor import Model
from hexalens.serve.guard import Rules
from hexalens.serve.rest import answer_uploads

_NOUNS = {"photo": "photo", "sound": "recording"}


class Page:
    """One visitor's. Each upload replaces the last of its kind, and is answered with the other."""

    def __init__(self, model: Model, rules: Rules) -> None:
        self.model, self.rules = model, rules
        self.files: dict[str, UploadEventArguments] = {}
        self.turn = 0
        ui.colors(primary="#1b6e3c")
        with ui.column().classes("w-full max-w-5xl mx-auto gap-4"):
            ui.label("Hexalens").classes("text-3xl font-bold")
            mark = ", trained on synthetic data" * model.manifest.synthetic
            with ui.row().classes("text-gray-600"):
                ui.label(f"Model {model.name}{mark}: {len(model.checklist)} classes.")
                ui.link("REST API", "docs")
            with ui.row().classes("w-full"):
                for kind in filter(partial(getattr, model.manifest), _NOUNS):
                    self._drop_zone(kind)
            self.result = ui.column().classes("w-full").props("aria-live=polite")

    def _drop_zone(self, kind: str) -> None:
        limit = self.rules.max_mb
        refusal = f"That is not one {_NOUNS[kind]} of at most {limit} MB."
        upload = ui.upload(
            label=f"Drop a {_NOUNS[kind]} here, or press + (up to {limit} MB)",
            auto_upload=True,
            max_file_size=limit * 1_000_000 - 10_000,  # The request has headers of its own.
            on_rejected=lambda: ui.notify(refusal, type="negative"),
        )
        upload.props(f'accept="{",".join(SUFFIXES[kind])}" no-thumbnails flat bordered')
        upload.classes("flex-1 min-w-72").on_upload(partial(self._change, kind))

    async def _change(self, kind: str, event: UploadEventArguments | None) -> None:
        self.files.pop(kind, None)
        if event:
            self.files[kind] = event
            assert isinstance(event.sender, ui.upload)
            event.sender.reset()
        turn = self.turn = self.turn + 1
        files = dict(self.files)
        with self.result.clear():
            if not files:
                return
            with ui.row():
                for name, each in files.items():
                    chip = ui.chip(each.file.name, color="grey-3", removable=True)
                    chip.on_value_change(partial(self._remove, name))
            spinner = ui.spinner(size="lg")
        contents = {name: io.BytesIO(await each.file.read()) for name, each in files.items()}
        replies = await run.io_bound(answer_uploads, self.model, [dict(contents)], True)
        if replies and turn == self.turn:  # Or a later upload has taken over.
            spinner.delete()
            with self.result:
                _show(replies[0])

    async def _remove(self, kind: str, _: object) -> None:
        await self._change(kind, None)


def _show(reply: Reply) -> None:
    if reply.error:
        _banner(f"No answer: {reply.error}.", "bg-red-100")
        return
    if not reply.known:
        _banner("Not known. This is unlike the training data, so do not trust the best guess.")
    title = reply.label if reply.known else f"Best guess: {reply.label}"
    ui.label(title).classes("text-2xl font-bold").props("role=heading aria-level=2")
    ui.label(f"Confidence {reply.confidence:.0%}")
    promise = "too few training files to state how often they hold the right one"
    if reply.coverage:
        promise = f"they hold the right one for {reply.coverage:.0%} of files"
    ui.label(f"Candidates: {', '.join(reply.candidates)} ({promise})")
    if reply.photo_label and reply.sound_label:
        ui.label(f"The photo gives {reply.photo_share:.0%} of the evidence, the sound the rest.")
    if reply.disagree:
        _banner(f"They disagree. Photo: {reply.photo_label}. Sound: {reply.sound_label}.")
    if reply.warning:
        _banner(f"Warning: {reply.warning}.")
    with ui.row().classes("w-full items-start"):
        for kind, noun in _NOUNS.items():
            if picture := getattr(reply, f"{kind}_heatmap"):
                image = ui.element("img").props(f'alt="The evidence in the {noun}"')
                image.props["src"] = f"data:image/jpeg;base64,{picture}"
                image.classes("max-w-full h-72 object-contain")


def _banner(text: str, colour: str = "bg-amber-100") -> None:
    ui.label(text).classes(f"w-full p-3 rounded {colour}").props("role=alert")
