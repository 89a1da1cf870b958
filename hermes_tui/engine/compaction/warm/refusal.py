"""Why a compaction could not be warm. The words go in the log line and the audit."""

from enum import StrEnum


class RefusalReason(StrEnum):
    NO_CAPTURE = "no_capture"
    NATIVE_COMPACTION = "native_compaction"
    ROUTE_UNSUPPORTED = "route_unsupported"
    ROUTE_CHANGED = "route_changed"
    MIDDLEWARE_AFTER_CAPTURE = "middleware_after_capture"
    SETTINGS_UNSUPPORTED = "settings_unsupported"
    HISTORY_CHANGED = "history_changed"
    NOTHING_TO_REPLACE = "nothing_to_replace"
    CAPACITY = "capacity"
    PROVIDER_ERROR = "provider_error"
    TIMEOUT = "timeout"
    INTERNAL_ERROR = "internal_error"
    TOOL_CALL = "gate:tool_call"
    REFUSAL = "gate:refusal"
    TOO_LONG = "gate:too_long"
    UNFINISHED = "gate:unfinished"
    MARKER = "gate:marker"
    HEADINGS = "gate:headings"
    EMPTY_SECTION = "gate:empty_section"
    NO_GAIN = "gate:no_gain"


class NotWarmError(Exception):
    def __init__(self, reason: RefusalReason) -> None:
        super().__init__(reason)
        self.reason = reason
