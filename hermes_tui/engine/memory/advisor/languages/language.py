"""The shape of one language's data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AdvisorCues:
    """One language's cues.

    Cues are lower-case regular expressions. They match whole words, and `~` stands for any ending.
    """

    fillers: str
    """Words that carry no subject matter, separated by spaces."""
    months: str
    """Twelve patterns, separated by spaces."""
    negation: str
    lasting: str
    """Marks a rule or a habit."""
    historical: str
    """Makes a past date a fact, rather than a deadline."""
    agreed: str
    """Makes a date the day on which something was settled or learned."""
    deadline: str
    passing: str
    """An event or a state that ends."""
    replacing: str
    former: str
    """Comes just before the thing that was replaced."""
    obsolete: str
    """An entry says of itself that it is out of date."""
    done: str
    """A piece of work was carried out."""
    past_opening: str
    """How a report of an action starts, whatever the verb."""
    progress: str
    """Enough alone to mark a task's status."""
    moment: str
    """Only makes sense on the day of writing."""
    work_item: str
    hedge: str
    """Says nothing definite."""
    leftover: str
    """A whole value that an import or a template left behind."""
    template: str
    """How a template asks to be filled in."""
