"""The stated limits on input. docs/language.md lists them for users."""

import sys

MAX_FILE_BYTES = 5_000_000
MAX_INCLUDES = 1_000
MAX_NESTING = 200
MAX_EXPANSION = 2_000_000
MAX_DIGITS = 1_000

# One level of a user's formula costs a pass about this many Python frames at most.
_FRAMES_PER_LEVEL = 40


def allow_nesting() -> None:
    """Let recursive passes reach `MAX_NESTING`. The interpreter's limit is only ever raised."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_NESTING * _FRAMES_PER_LEVEL))
