"""Chooses the conversations to replay, and reads each as a recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ...engine.compaction.trigger import Formula, Route
from ...engine.conversation.sessions import Session
from ...engine.cost.prices import USUAL, Rates
from ...engine.cost.usage import MAIN
from ...engine.plugin_settings import read_plugin_settings
from ...engine.tune.proposals import sample_of
from ...engine.tune.recording import ModelTerms, Recording, recording_of
from ...hermes.config import Config
from ...hermes.store.sessions import system_prompt_of
from ..context import Workbench
from ..cost.accounts import Account, Accounts
from ..limits import ContextLimits, context_limits
from ..plugin.status import is_enabled
from .support import Support, cache_ttl_in

MOST_REQUESTS = 4000
"""About as many are replayed, however long the history."""
_FEWEST, _MOST = 12, 150
_MOST_ROUTES = 4


class History:
    """The conversations of a period. Where some have a price, those without are left out."""

    def __init__(self, workbench: Workbench, config: Config, days: int) -> None:
        self.workbench, self.config = workbench, config
        self.accounts = Accounts(workbench, days)
        self.is_priced = any(account.spend.usd for account in self.accounts.all)
        costs = {account.owner.id: self._cost(account) for account in self.accounts.all}
        replayable = (each for each in self.accounts.all if costs[each.owner.id] and _requests(each))
        self.all = sorted(replayable, key=lambda account: -costs[account.owner.id])
        self.limits = context_limits(workbench, config=config)
        self._limits = {self.limits.route.model: self.limits}
        self._recordings: dict[str, Recording] = {}

    def _cost(self, account: Account) -> float:
        return (account.spend.usd or 0) if self.is_priced else sum(USUAL.price(row.use) for row in account.rows)

    @cached_property
    def rates(self) -> dict[str, Rates] | None:
        return dict(self.accounts.rates) if self.is_priced else None

    @cached_property
    def routes(self) -> list[Route]:
        """The routes of the dearest conversations."""
        routes = list(dict.fromkeys(map(_route, self.all)))[:_MOST_ROUTES]
        return sorted(routes, key=lambda route: (route.model, route.provider, route.base_url))

    def sample(self, accounts: Sequence[Account]) -> list[tuple[Account, float]]:
        """Some of the accounts, each with how many like it it stands for."""
        if not accounts or sum(map(_requests, accounts)) <= MOST_REQUESTS:
            return [(account, 1) for account in accounts]
        costs = [self._cost(account) for account in accounts]
        usual = sum(cost * _requests(each) for cost, each in zip(costs, accounts, strict=True)) / sum(costs)
        count = min(max(round(MOST_REQUESTS / usual), _FEWEST), _MOST)
        return [(accounts[at], weight) for at, weight in sample_of(costs, count).items()]

    def recordings(
        self, sample: Sequence[tuple[Account, float]], support: Support
    ) -> Iterator[tuple[Recording, float]]:
        settings = read_plugin_settings(self.config.data)[0]
        plugin = settings if settings.prune and is_enabled(self.config) else None
        bills = self.accounts.bills([account for account, _ in sample if account.owner.id not in self._recordings])
        for account, weight in sample:
            if account.owner.id not in self._recordings:
                prompt = system_prompt_of(self.workbench.store, account.sessions[-1].id) or ""
                lifetimes = support.lifetimes(_route(account), account.owner.source)
                terms = replace(self.terms(support, _route(account)), lifetimes=lifetimes)
                self._recordings[account.owner.id] = recording_of(
                    *next(bills)[1:], terms, prompt, account.since, priced=self.is_priced, plugin=plugin
                )
            yield self._recordings[account.owner.id], weight

    def terms(self, support: Support, route: Route | None = None) -> ModelTerms:
        """What a new conversation on this route would get. By default on the configured one."""
        limits = self._limits_of(route) if route else self.limits
        formula = Formula.CAPPING if support.cap else limits.formula
        sizes, ttl = (limits.window_tokens, limits.trigger_tokens), cache_ttl_in(self.config, support)
        return ModelTerms(limits.route, limits.settings, formula, *sizes, ttl)

    def _limits_of(self, route: Route) -> ContextLimits:
        if route.model not in self._limits:
            coming = Session("", model=route.model, provider=route.provider, base_url=route.base_url)
            self._limits[route.model] = context_limits(self.workbench, coming, config=self.config)
        return self._limits[route.model]


def _requests(account: Account) -> int:
    return sum(max(row.calls, 1) for row in account.rows if row.task == MAIN)


def _route(account: Account) -> Route:
    session = account.sessions[-1]
    return Route(session.model, session.provider or "", session.base_url or "")
