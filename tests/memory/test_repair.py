import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.memory.format import SEPARATOR
from hermes_tui.engine.memory.repair import Split, plan_repair

from .support import FACTS, file_of

MARKDOWN = (
    "# Notes\n\n## Kiln\n- Fired on Fridays.\n  - Never in August.\n- Cone 6.\n\n## Code\n```\n# not a heading\n```"
)
TEXTS = {
    "gbk": ("用户喜欢简短的回答。", "数据库每晚两点备份。"),
    "big5": ("使用者喜歡簡短的回答。", "資料庫每晚兩點備份。"),
    "cp932": ("ユーザーは短い回答を好む。", "毎晩二時にバックアップする。"),
    "cp949": ("사용자는 짧은 답변을 선호한다.", "매일 밤 백업한다."),
    "cp1251": ("Пользователь любит краткие ответы.", "Сервер staging работает на Debian."),
    "cp1252": ("Müller prüft größere Änderungen.", "El señor está aquí — ¿sí?"),
    "cp1250": ("Użytkownik woli krótkie odpowiedzi.", "Nie wdrażać w piątek."),
    "cp1253": ("Ο χρήστης θέλει σύντομες απαντήσεις.", "Αντίγραφα κάθε βράδυ."),
    "mac-roman": ("Müller prüft größere Änderungen.", "El señor está aquí."),
    "utf-16": ("Plain words.", "用户"),
    "utf-16-le": ("Plain words.", "More words."),
    "utf-16-be": ("Plain words.", "More words."),
    "utf-8-sig": ("Plain words.", "More words."),
}


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("encoding", TEXTS)
def test_an_encoding_is_recognised(encoding, count):
    entries = TEXTS[encoding][:count]
    assert plan_repair(file_of(raw="\r\n§\r\n".join(entries).encode(encoding))).entries == entries


def test_one_line_appended_in_a_legacy_encoding_does_not_garble_the_rest():
    raw = "Größe 用户\n§\n".encode() + "café".encode("cp1252")
    assert plan_repair(file_of(raw=raw)).entries == ("Größe 用户", "café")


@pytest.mark.parametrize("start", ["Пользователь любит краткие ответы.", "Café.\n§\nTea.", "\ufeffCafé."])
def test_bytes_pasted_into_an_entry_do_not_garble_it(start):
    repair = plan_repair(file_of(raw=start.encode() + " “It’s” new".encode("cp1252")[: 7 if "§" in start else 2]))
    assert SEPARATOR.join(repair.entries).startswith(start.lstrip("\ufeff") + " “")


def test_a_few_zeros_in_utf8_are_no_other_encoding():
    assert plan_repair(file_of("Tea\0 at four.", "Coffee\0 at nine.", "Water\0.")) is None


def test_the_lines_that_cause_drift_are_named():
    repair = plan_repair(file_of("a\n\n§\nb\n§\nc\n§ \nd\n§\n"))
    assert repair.entries == tuple("abcd")
    assert "lines 3, 7, 9" in repair.problems[0].reason


@pytest.mark.parametrize("entries", [FACTS, (), ("See § 4 of the lease.",), ("Two lines\nare fine.",), (MARKDOWN, "b")])
def test_a_sound_file_needs_nothing(entries):
    assert plan_repair(file_of(raw=(SEPARATOR.join(entries) + "\n").encode())) is None


def test_markdown_splits_by_heading_or_bullet():
    assert len(plan_repair(file_of(MARKDOWN)).entries) == 3
    assert plan_repair(file_of(MARKDOWN), split=Split.BULLET).entries[1:3] == (
        "Kiln: Fired on Fridays.\n  - Never in August.",
        "Kiln: Cone 6.",
    )


@given(
    st.lists(st.sampled_from(["a", "b c", "- d", "# e", "§", " § ", "", " ", "```", "\ufefff"])), st.sampled_from(Split)
)
def test_a_repair_keeps_every_word_and_leaves_no_drift(lines, split):
    file = file_of("\n".join(lines))
    repair = plan_repair(file, split=split)
    entries = repair.entries if repair else file.entries
    assert file_of(*entries).drift is None and (repair or file.drift is None)
    assert set(re.findall(r"\w", "".join(entries))) == set(re.findall(r"\w", file.text))
    if split is not Split.BULLET:
        assert re.findall(r"\w", "".join(entries)) == re.findall(r"\w", file.text)
