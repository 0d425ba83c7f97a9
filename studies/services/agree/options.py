"""What a user can say about a sheet of ratings. Whatever is left empty is guessed."""

from dataclasses import dataclass
from typing import Literal

from studies.kinds import Level


@dataclass(frozen=True)
class SheetOptions:
    #: `long` has a row for each rating, and `wide` a column for each rater.
    layout: Literal["", "long", "wide"] = ""
    id_column: str = ""
    rater_column: str = ""
    #: The columns that hold ratings: a rater each when wide, a question each when long.
    rating_columns: tuple[str, ...] = ()
    level: Level | Literal[""] = ""
    #: Every possible rating, lowest first.
    order: tuple[str, ...] = ()
    #: What stands for no rating, besides an empty cell.
    missing: tuple[str, ...] | None = None
    #: The raters that are models, and so are compared with the rest and not counted among them.
    models: tuple[str, ...] = ()
    sheet: str = ""
    decimal: Literal["", "point", "comma"] = ""
