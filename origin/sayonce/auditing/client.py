"""`warm`'s client for an audit. It warms in this process, where the judge is, and not through a route."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sayonce.auditing.publisher import AuditedPublisher
from sayonce.catalogue import Row
from sayonce.publishing.client import PublishingClient, WarmReport
from sayonce.publishing.row_plan import WarmOptions
from sayonce.publishing.warming import BatchResult, RowResult, Warmer
from sayonce_edge.auth.access import Access


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditingClient(PublishingClient):
    publisher: AuditedPublisher
    warm_options: WarmOptions

    async def send(
        self,
        rows: Iterable[Row],
        report: WarmReport,
        advance: Callable[[], None],
        *,
        dry_run: bool,
        retake: bool = False,
    ) -> None:
        self.publisher.paid.clear()
        try:
            await PublishingClient.send(self, rows, report, advance, dry_run=dry_run, retake=retake)
        finally:
            (everything := RowResult()).note(self.publisher.paid)
            report.takes |= everything.takes

    async def _warm(self, batch: Sequence[Row], *, dry_run: bool, retake: bool) -> BatchResult:
        spreading = self.publisher.spreading
        warmer, access = Warmer(spreading.origin, self.publisher), Access(spreading.tenant)
        return await warmer.warm(batch, self.warm_options, access, dry_run=dry_run, afresh=retake)
