"""The words that announce a secret, in many languages. All are lower case; `|` separates them."""

# What the secret is -> the words for it. A cue may end a compound (WLAN-Passwort, DB_PASSWORD) and take a short ending.
PASSWORD = "a password"
PHRASE = "a secret phrase"
CODE = "a PIN or access code"
KEY = "a key or token"
LOGIN = "a login"
LOCK = "an access code"
CARD = "a card number"
OPENER = "what opens something"
ACCESS = "a way in"
CUES = {
    PASSWORD: "password|passwd|passcode|pass|storepass|keypass|dbpass|pwd|pw|psk|wifi key|wi-fi key"
    "|wpa key|wpa2 key|network key|wifi code"
    "|wi-fi code|security answer|secret answer|security question|maiden name"
    "|memorable word|memorable information|memorable answer|safe word|code word|codeword|secret word|losung|zugangswort"
    "|palabra clave|respuesta secreta"
    "|контрольный вопрос|密保"
    "|passwort|kennwort|wlan-schlüssel"
    "|netzwerkschlüssel|sicherheitsfrage|contraseña|contrasena|pregunta de seguridad|senha|mot de passe|mdp"
    "|wachtwoord|hasło|şifre|lösenord|mật khẩu|kata sandi|пароль|пароля|паролем|пасс|кодовое слово|секретное слово"
    "|密码|密碼|口令|密保答案|パスワード|비밀번호|비번|كلمة المرور|كلمة السر|पासवर्ड",
    PHRASE: "passphrase|pass phrase|seed phrase|seed words|wallet seed|recovery phrase|recovery words|backup phrase"
    "|secret phrase|mnemonic|seed-phrase|wiederherstellungsphrase|wiederherstellungswörter|frase semilla"
    "|frase de recuperación|frase secreta|frase de paso|palabras de recuperación|phrase de récupération|сид-фраз"
    "|seed-фраз|секретная фраза|парольная фраза|фраза восстановления|мнемоническая фраза|助记词|助記詞|恢复短语",
    CODE: "pin|puk|cvv|cvc|code|combination|combo|keypad|lockbox|opens with|unlocks with|geheimzahl|geheimnummer"
    "|kombination|zahlenschloss|código|codigo|codice|clave|combinación|se abre con|nip|пин|код|шифр|домофон|门禁|門禁"
    "|комбинаци|授权码|访问码|激活码|取件码|验证码|安全码|恢复码|解锁码|开门码|备用码|暗証番号",
    LOCK: "alarm|disarm|bike lock|locker|door|gate|key safe|the safe|padlock"
    "|keybox|key box|unlock|tresor|haustür|schlüsselbox|schloss"
    "|alarmanlage|alarma|candado|caja fuerte|cerradura|сейф|замок|сигнализаци|ключниц|калитк|保险柜|保险箱|门锁|钥匙盒",
    KEY: "token|secret|key|totp|2fa seed|mfa seed|otp seed"
    "|schlüssel|secreto|llave|clé|chave|токен|ключ|секрет|密钥|密鑰|秘钥|令牌|私钥|トークン",
    LOGIN: "login|log in|logs in|sign in|signs in|credential|creds|wifi|wi-fi|wlan|zugang|anmeldung|credenciales"
    "|acceso|usuario|логин|вход|доступ|учётка|учетка|вайфа|账号|帐号|登录",
    OPENER: "unlocks with|unlocked with|unlock with|opens with|encrypted with|protected with"
    "|protected by|decrypt with|se abre con|se desbloquea con|cifrado con|öffnet mit|entsperrt mit|verschlüsselt mit",
    # Stems: any ending will do.
    ACCESS: "unlock|opens|disarm|sudo|account|username|log on|logon|logs on|log into|sign into|sign-in|get into"
    "|authenticat|öffne|entsperr|entschärf|meldet|anmeld|einlogg|benutzer|konto|desbloque|abre|se entra|entrar"
    "|iniciar sesión|cuenta|открыва|разблокир|заход|войти|аккаунт|учётн|учетн|解锁|用户名|账户|开门",
    CARD: "card|visa|amex|karte|tarjeta|карт|卡号|信用卡|银行卡",
}

NETWORKS = ("wifi", "wi-fi", "wlan")

# These cues have everyday meanings, and count only in a sentence that also has one of GUARDED.
AMBIGUOUS = "code|combination|combo|kombination|código|codigo|codice|combinación|код|шифр|opens with|se abre con"
GUARDED = (
    r"door|gate\b|alarm|garage|\bsafe\b|lock|entry|entrance|building|access|security|recovery|backup|2fa|voicemail"
    r"|keypad|shed\b|cabinet|intercom|disarm|\bpin|key ?box|tür|tor\b|tresor|schloss|zugang|entsperr|wiederherstell"
    r"|spind|schlüssel|sicherheits|eingang|puerta|portal|portón|caja|candado|acceso|garaje|cerradura|seguridad"
    r"|recuperación|respaldo|taquilla|desbloqueo|entrada|porte\b|digicode|двер|домофон|подъезд|сейф|замк|замок|ворот"
    r"|калитк|сигнализац|доступ|резервн|восстановлен|шлагбаум|ключниц|пин|код от "
)
# Such a code is no secret, whatever else the sentence says.
PUBLIC_CODES = r"(?:exit|error|status|return|zip|post|postal|area|country|source|http|qr|tax|fehler|dress)[ _-]?$"
# `key` alone is any dictionary's. These make it a credential.
KEY_KINDS = (
    r"(?:api|access|secret|private|auth|license|licence|signing|encryption|master|recovery|account|admin|app|client"
    r"|service|product|subscription|activation|deploy|stripe|openai)[ _-]?$"
)
# These make a key or token one that is meant to be seen, however it is spelt.
PUBLIC_KEY_KINDS = (
    r"(?<![a-z])(?:public|publishable|kms|cache|primary|foreign|unique|partition|sort|shard|routing|idempotency|citation"
    r"|translation|i18n|flag|design|colou?r|pad|stop|end|eos|bos|special|hot|shortcut)[ _-]$"
)
SIGNING_KEY_KINDS = r"(?:gpg|pgp) $"
NAMED = r"\b(?:named|called|namens|llamad[oa])\b"

# After one of these the sentence is about secrets, rather than telling one.
ABOUT = (
    r"manager|polic|hash|length|field|file|path|count|limit|budget|usage|window|cost|expir|rotat|stored|kept|lives"
    r"|saved in|read from|must|should|never|requir|prompt|reset (?:link|flow|page|email)|\bid\b|fingerprint|\bname\b"
    r"|header|version|commit|\bport\b|gpio|liegt|liegen|steht i|gespeichert|muss|richtlinie|gestor|guard|está en|debe"
    r"|хранит|хранят|лежит|менеджер|должен|管理器|保存在|存在|存放|放在|至少|必须|长度"
)
LINKS = (
    r"is|remains|stays|reads|answered with|sigue siendo|bleibt"
    r"|heißt|остаётся|остается|was|are|to|now|ist|sind|lautet|auf|es|son|era|est|é|è|это|теперь|на"
)
# These may stand between a link and the value: "es el 5093", "is still hunter2".
FILLERS = "el still just simply currently actually jetzt noch weiterhin ahora"
# What a way in is used with, as opposed to where it leads: "with 4821", but not "on port 8080".
MEANS = (
    "with|and|using|takes|needs|type|enter|press|dial|mit|und|con|y|tecleando|marcando|и|с|через|набрать|ввести|вводить"
)
PAIR_LINKS = "with|and|mit|und|con|y|и|和"
LOCK_LINKS = "is|with|ist|mit|es|con"
UNITS = r"[mck]?m|ms|kg|mah|euros?|eur|usd|руб\w*|元|tokens|chars|bytes|lines"
LINK_SIGNS = r"=>|->|:=|[:=：—–→]|(?<= )-(?= )|是|为|為|改成|は|는"
BEFORE_CUE = r"is|as|ist|als|es|como|это|—|是"

# After these, plain words are code or ordinary prose rather than a password.
WEAK_LINKS = "= := => -> - to are auf на"
GRAMMAR = (
    "in on the a an of is to at and or not by for from with it its if as be this that when via im der die das und "
    "nicht bei beim en el la de que con на не из от для"
)
PARTICIPLES = "ed ing ly ble ive ory str ada ida ется"

# Said of a password without being one.
ORDINARY = (
    "str string text bytes int bool boolean any none null nil true false yes no undefined optional unknown empty blank "
    "wrong invalid valid correct incorrect set unset same different secret private weak strong long short old new ok "
    "necessary mandatory default hidden known forgotten lost reset here there below above elsewhere sensitive secure "
    "insecure safe fine unique random value self this that input prompt ask not the and for with too bad good slow "
    "fast down off free open env vault keychain keyring bitwarden keepass keepassxc lastpass 1password manual type "
    "shown written chosen sufficient enough specific identical public "
    "description varchar object number auto include omit always never error daily monthly temporary write present "
    "falsch geheim leer unbekannt abgelaufen erforderlich nötig sicher geändert bekannt gleich keins nicht "
    "incorrecta secreta obligatoria segura necesaria misma ninguna privada desconocida неверный секретный пустой "
    "прежний обязателен нет неизвестен"
)
# Letters with digits that name a technology or a quantity.
TECHNICAL = (
    r"(?:sha|md|aes|rsa|argon|pbkdf|base|utf|oauth|wpa|tls|ssl|ed|ecdsa|hs|rs|es|x|ipv|fido|pkcs|u?int|float|http|iso"
    r"|rfc|win|python|gpt|scram-sha|secp|gpio|esp|wi-?fi|office|keepass)"
    r"-?\d{1,5}[a-z]{0,3}\d?(?:[-_/][a-z]+\d{0,3})*"  # sha256, argon2id
    r"|1password|[co]l?\d+k_base|\d+/(?:tcp|udp)|[a-z]+\+json|ctrl\+\w+"
    r"|0x[\da-f]{40}"  # A public address on a blockchain. A private key is longer.
    r"|v?\d+(?:[.,]\d+)+(?:\w{0,4}|\+\w+)|\d+(?:\.\d+)+-\d\w*|[a-z-]+/\d+(?:\.\d+)+"  # v1.2.3, 1.2.0-5, axios/1.7.9
    r"|\d+[-+]?[^\W\d_]{1,3}|\d+-[^\W\d_]+(?:-[^\W\d_]+)?"  # 16GB, 12-character
    r"|\d{4}-\d\d(?:-\d\d\S*)?|\d\d?/\d\d?/\d{2,4}|\d\d?:\d\d\S*"  # 2026-03-01, 1/3/26, 10:30
    r"|(?:bug|issue)?#\d{1,7}|cve-\d{4}-\d+"  # #16413
)
