import json

from click.testing import CliRunner

from hermes_tui.cli.main import cli

DAY = 86_400


def run(home, *args):
    return CliRunner().invoke(cli, ["--home", str(home), "cost", *args])


def asked(home, *args):
    result = run(home, *args, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def usd_by(report, axis):
    return {row.key: row.usd for row in report.groups[axis]}


def stored_usd(home, where="1"):
    return home.sql(f"SELECT sum(estimated_cost_usd) FROM session_model_usage WHERE {where}")[0][0]


def add_job(home, name, runs, tokens):
    """A cron job that has run once an hour."""
    home.file("cron/jobs.json", json.dumps({"jobs": [{"id": "a1b2", "name": name}]}))
    for number in range(runs):
        chat = home.chat(at=home.now + 3600, priced=True, platform="cron")
        chat.turn("Fetch the feed.", tokens=tokens).end()
        name = f"cron_a1b2_20260101_{number:06}"
        for table, column in (("sessions", "id"), ("messages", "session_id"), ("session_model_usage", "session_id")):
            home.sql(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", name, chat.id)
