"""How often a repair reads a short memory file rightly, by the encoding that it was saved in."""

import random
from collections.abc import Iterator

from hermes_tui.engine.memory.encodings import decode, likely_encodings

from .support.lab import Figure, Lab

_FILES = 30
_ENGLISH = (
    "User prefers short answers — no preamble.|The shop’s database is backed up nightly.|Budget is €400 a month.|"
    "Call the “staging” host before a deploy.|Tests run with pytest -q; don’t skip them.|Oven runs at 180 °C."
)
_GERMAN = (
    "Der Nutzer möchte kurze Antworten.|Größere Änderungen prüft das Team.|Das Büro schließt um fünf.|"
    "Backups laufen täglich über rsync.|Rechnungen müssen bis Freitag raus.|Für Tests gilt Python 3.12."
)
_FRENCH = (
    "Il préfère les réponses courtes.|La base est sauvegardée à minuit.|Déployer après la revue.|"
    "Le dépôt est hébergé sur Gitea.|Réunion d'équipe le lundi.|Ne jamais redémarrer nginx en journée."
)
_RUSSIAN = (
    "Пользователь любит краткие ответы.|Сервер staging работает на Debian.|Копии делаются каждую ночь.|"
    "Не перезапускать nginx днём.|Отчёт нужен по пятницам.|Тесты запускаются через pytest."
)
_JAPANESE = (
    "ユーザーは短い回答を好む。|毎晩二時にバックアップする。|本番は Debian で動く。|"
    "金曜日にはデプロイしない。|テストは pytest で実行する。|会議は月曜の朝。"
)
_CHINESE = (
    "用户喜欢简短的回答。|数据库每晚两点备份。|服务器运行 Debian。|周五不要部署。|测试用 pytest 运行。|会议在周一上午。"
)
_SAVED = (
    ("English", _ENGLISH, ("cp1252", "mac-roman", "utf-16", "utf-16-le")),
    ("German", _GERMAN, ("cp1252", "mac-roman")),
    ("French", _FRENCH, ("cp1252", "mac-roman")),
    ("Russian", _RUSSIAN, ("cp1251", "utf-16")),
    ("Japanese", _JAPANESE, ("cp932", "euc-jp")),
    ("Chinese", _CHINESE, ("gbk", "utf-16")),
    (
        "Chinese",
        "使用者喜歡簡短的回答。|資料庫每晚兩點備份。|伺服器執行 Debian。|週五不要部署。|會議在週一上午。",
        ("big5",),
    ),
    (
        "Korean",
        "사용자는 짧은 답변을 선호한다.|매일 밤 백업한다.|서버는 Debian 이다.|금요일에는 배포 금지.|회의는 월요일.",
        ("cp949",),
    ),
    (
        "Polish",
        "Użytkownik woli krótkie odpowiedzi.|Kopia powstaje każdej nocy.|Nie wdrażać w piątek.|"
        "Serwer działa na Debianie.|Spotkanie zespołu w środę.",
        ("cp1250",),
    ),
    (
        "Turkish",
        "Kullanıcı kısa yanıtları sever.|Yedekler her gece alınır.|Cuma günü dağıtım yapma.|"
        "Sunucu Debian çalıştırıyor.|Toplantı pazartesi sabahı.",
        ("cp1254",),
    ),
    (
        "Greek",
        "Ο χρήστης θέλει σύντομες απαντήσεις.|Αντίγραφα κάθε βράδυ.|Όχι αλλαγές την Παρασκευή.|"
        "Ο διακομιστής τρέχει Debian.|Συνάντηση τη Δευτέρα.",
        ("cp1253",),
    ),
)


def run(lab: Lab) -> Iterator[Figure]:
    chance = random.Random(1)
    for language, entries, encodings in _SAVED:
        texts = ["\n§\n".join(chance.sample(entries.split("|"), chance.randint(1, 5))) for _ in range(_FILES)]
        for encoding in encodings:
            yield _score(f"{language} in {encoding}", [(text.encode(encoding), text) for text in texts])
        pasted = [(text.encode() + " It’s new.".encode("cp1252"), f"{text} It’s new.") for text in texts]
        yield _score(f"{language} in UTF-8, with one cp1252 byte", pasted)


def _score(name: str, files: list[tuple[bytes, str]]) -> Figure:
    readings = [([decode(raw, each) for each in likely_encodings(raw)], text) for raw, text in files]
    first, three = (sum(text in found[:count] for found, text in readings) for count in (1, 3))
    return Figure(name, f"{first} of {len(files)} at once, {three} within three guesses")
