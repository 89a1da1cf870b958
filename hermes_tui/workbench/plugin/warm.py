"""Gathers what says whether warm compaction pays in this home."""

from contextlib import suppress

from ...engine.compaction.trigger import Formula
from ...engine.doctor.findings import Finding
from ...engine.doctor.warm import WarmRequest, warm_finding
from ...engine.errors import WorkbenchError
from ...hermes.config import Config
from ...ledger.audits import read_audits
from ..context import Workbench
from ..limits import context_limits
from .records import ledger_of

_RECENT_S = 14 * 86_400


def warm_verdict(workbench: Workbench, config: Config | None = None) -> Finding:
    limits, sent = context_limits(workbench, config=config), []
    with suppress(WorkbenchError):  # The plugin's status names a ledger that cannot be read.
        for audit in read_audits(ledger_of(workbench), since=workbench.now() - _RECENT_S):
            # A server that reports nothing of its cache may still have one.
            if {"prompt_tokens", "cached_tokens"} <= audit.figures.keys():
                sent.append(WarmRequest(int(audit.figures["prompt_tokens"]), int(audit.figures["cached_tokens"])))
    summarizer = "" if limits.summarizer.model == limits.route.model else limits.summarizer.model
    return warm_finding(sent, limits.trigger_tokens, limits.formula >= Formula.CAPPING, summarizer)
