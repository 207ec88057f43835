"""Types that stored files are validated against, by msgspec. None of the numbers can be NaN."""

from typing import Annotated

from msgspec import Meta

MAX_NUMBER = 1e18  # over any count of samples, frequency in Hz or time in seconds

Finite = Annotated[float, Meta(ge=-MAX_NUMBER, le=MAX_NUMBER)]
NonNegative = Annotated[float, Meta(ge=0, le=MAX_NUMBER)]
Positive = Annotated[float, Meta(gt=0, le=MAX_NUMBER)]
Probability = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=int(MAX_NUMBER))]
