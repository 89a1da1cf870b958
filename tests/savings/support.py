from hermes_tui.ledger.database import Ledger
from hermes_tui.ledger.originals import keep_original
from hermes_tui.ledger.savings import Saving, add_saving

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def log(word="posted", lines=300, trouble="ERROR batch rejected"):
    rows = [f"10:00:{n % 60:02} INFO {word} batch {n} to the ledger" for n in range(lines)]
    rows[lines // 2] = f"10:00:30 {trouble}"
    return "\n".join(rows)


def record(home, session_id, tokens, *, time=None, sent=True, project="/srv/a", chars=None, cap=10**6):
    """A cut, as the plugin writes it down."""
    time, name = time or home.now, f"{tokens:010}"
    saving = Saving(
        *(session_id, f"call_{tokens}", name, time, project, "terminal", "make", "arrival"),
        *(chars or {"fold_logs": tokens * 4}, tokens, time if sent else None),
    )
    with Ledger(home.path).writing() as db:
        keep_original(db, saving, log(), "the short of it", cap)
        add_saving(db, saving)
