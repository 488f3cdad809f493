"""Changes to a query's text that are found once, and spliced in for each tenant and period."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from nightsheet.errors import NightsheetError
from nightsheet.queries.syntax import Span
from nightsheet.tenants.tenant import Tenant


@dataclass(frozen=True, slots=True)
class Inputs:
    """What differs from one run of a query to the next. `text` gives a stretch of the query with its edits made."""

    tenant: Tenant
    params: Mapping[str, object]
    text: Callable[[Span], str]


@dataclass(frozen=True, slots=True)
class Edit:
    """`make` is given the span's text, with the edits inside it made, and returns what takes its place."""

    span: Span
    make: Callable[[str, Inputs], str]


@dataclass(slots=True)
class _Stretch:
    span: Span
    edits: list[Edit] = field(default_factory=list)
    inside: list["_Stretch"] = field(default_factory=list)


def replace(span: Span, text: str) -> Edit:
    return Edit(span, lambda _text, _inputs: text)


def append(span: Span, suffix: str) -> Edit:
    return Edit(span, lambda text, _inputs: text + suffix)


class Splicer:
    """A text and its edits. Of two edits with one span, the later works on the result of the earlier."""

    def __init__(self, text: str, edits: Iterable[Edit]) -> None:
        self._text = text
        self._whole = _Stretch((0, len(text)))
        around = [self._whole]
        for edit in sorted(edits, key=lambda edit: (edit.span[0], -edit.span[1])):
            while around[-1].span[1] <= edit.span[0]:
                around.pop()
            if around[-1].span[1] < edit.span[1]:
                raise NightsheetError(f"cannot rewrite {text[slice(*edit.span)][:60]}; put its parts in brackets")
            if around[-1].span != edit.span:
                around[-1].inside.append(_Stretch(edit.span))
                around.append(around[-1].inside[-1])
            around[-1].edits.append(edit)

    def render(self, tenant: Tenant, params: Mapping[str, object]) -> str:
        def text(span: Span) -> str:
            stretch = self._whole
            while holder := next((each for each in stretch.inside if _holds(each.span, span)), None):
                stretch = holder
            return self._render(stretch, inputs) if stretch.span == span else self._join(stretch, span, inputs)

        inputs = Inputs(tenant, params, text)
        return self._render(self._whole, inputs).strip()

    def _render(self, stretch: _Stretch, inputs: Inputs) -> str:
        text = self._join(stretch, stretch.span, inputs)
        for edit in stretch.edits:
            text = edit.make(text, inputs)
        return text

    def _join(self, stretch: _Stretch, span: Span, inputs: Inputs) -> str:
        pieces = []
        offset, end = span
        for inner in stretch.inside:
            if _holds(span, inner.span):
                before, after = self._text[offset : inner.span[0]], self._text[inner.span[1] : inner.span[1] + 1]
                # Spaces keep what is put in from running into a neighbour and making another token of it.
                left = "" if self._text[inner.span[0] - 1] in " \n(," else " "
                pieces += [before, left, self._render(inner, inputs), "" if after in " \n),." else " "]
                offset = inner.span[1]
        return "".join(pieces) + self._text[offset:end]


def _holds(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]
