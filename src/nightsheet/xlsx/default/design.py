"""All that the look of a report with no template depends on. Tenants with equal designs share one template."""

from dataclasses import dataclass
from typing import Literal

from nightsheet.xlsx.contents import ChartType


@dataclass(frozen=True)
class ChartDesign:
    """Columns count from 0."""

    type: ChartType
    title: str | None
    x: int
    y: tuple[int, ...]


@dataclass(frozen=True)
class SheetDesign:
    """`continues` are the earlier sheets of a table that outgrew one. Its last sheet has the totals of them all."""

    name: str
    table: str
    headers: tuple[str, ...]
    alignments: tuple[Literal["left", "center", "right"], ...]
    totals: frozenset[int]
    charts: tuple[ChartDesign, ...]
    continues: tuple[str, ...] = ()
