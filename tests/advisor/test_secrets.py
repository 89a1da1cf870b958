import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.memory.advisor.flags import masked_spans, stored_spans
from hermes_tui.engine.secrets import scan
from hermes_tui.engine.secrets.masking import MASK, WITHHELD, Words, find_secrets, mask_secrets, withhold_credentials

# The secret is between the braces. All are invented.
SECRETS = """
Deploy token is {plum-pear-quince}
API key: {PLUM-PEAR-AND-QUINCE}
Home Assistant long-lived token: {plum.pear.quince}
2FA seed for the registrar: {JBSWY3DPEHPK3PXP}
Use https://api.example.test/v1?api_key={PLUMPEAR} for rates
Ключ API погоды {0f0f0f0f0f0f0f0f0f0f}
Логин ivanov, пароль {oduvanchik}
Код от серверной {7734}
公司邮箱授权码：{qwrtzxcvbnmlkjhg}
Wi-Fi 密码：{我家的猫叫咪咪88}
Staging uses sk-{proj-Zx81kQm2Lw9Rt4Vb7Ny3}, rotate it
ghp_{a1B2c3D4e5F6g7H8i9J0k1L2}
AKIA{Q3EXAMPLE7DEMO42}
redis://:{s3cr@t!}@cache.example.test:6379
curl -H "Authorization: Basic {dXNlcjpwYXNz}" localhost
curl -s -u admin:{hunter2} localhost
mysql -u root -p{Sup3rsecret} shop
DB_PASSWORD={swordfish}
export MAPS_API_KEY="{9f8e7d6c5b4a39281706}"
"client_secret": "{q8Zr-41Tt-YbLm}",
\\"password\\": \\"{Tr0ub4dor}\\"
https://example.test/feed?token={a81kd02mfk3x}&page=2
  password: {changeme}
The wifi password is {sunflower}.
The wifi password is {sunflower} on both floors
Her password for the council website is {Plum&Pear9} and she hates typing it
Password (never share it): {Plum8Pear9}
NAS password is {correct horse battery staple}.
Gmail app password: {abcd efgh ijkl mnop}
Netflix: ann@example.test / {Popcorn!22}
Logs in to the portal as jsmith with {Winter2026!}
Guest wifi "Cabin", key {pinecone-4471}
Use {Tr0ub4dor} as the password.
{4821} is the door code.
Debit card PIN {0417}
Phone passcode is {882 041}
Key safe by the back door: {6093}
Bike lock: {4719}
Keystore alias upload, storepass {Tide_p00l_rel}
For the library site she has annk and {Heron&Moss42}.
Garage keypad {1974}, side door is never locked
Visa {4111 1111 1111 1111}, expires 09/29
2FA backup codes: {a8f3-k2m9, 77bd-01xq}
TOTP secret {JBSWY3DPEHPK3PXP}
Home Assistant token is {fake-token-000-not-real}
API key for the weather service: {NotARealKey-0000}
The API key is {demo_key_not_real_12345}
Seed phrase: {orbit canyon velvet ladder pupil remain toast vivid waltz anchor bison cactus}
Mother's maiden name for the bank: {Kowalczyk}
Die PIN der EC-Karte lautet {7302}.
Zugang zum Router: admin / {Fritz!2020x}
Das WLAN-Kennwort ist {Sonnenblume}.
API-Schlüssel für DeepL: {kein-echter-schluessel-000}
La contraseña del correo es {girasol}.
Clave del banco: {482913}
Clave de acceso al campus: {no-es-real-000}
Пароль от почты — {ромашка}.
Пин-код карты {5093}
Токен бота: {ne-nastoyashchiy-000}
路由器密码是{lanhua2024}，别告诉别人
Wi-Fi密码：{meiguihua}
银行卡取款密码为{830215}。
接口密钥：{bushi-zhende-0000}
The till unlocks if you type {4821}.
sudo on the bastion takes {hunter2}
Grafana is on admin:{admin2024} at grafana.lan
El PIN de la tarjeta es el {5093}.
Windows key {VK7JG-NPHTM-C97JM-9MPGT-3V66T}
Use the API key {plum-pear-quince-42} for it
The backup key is {a81kd02mfk3x99zz}
Pushover: {uQiRzpo4DXghDmr9QzzfQu27cmVRsG}
""".strip().splitlines()

HARMLESS = """
The token is out-of-date.
Deploy token is read-only
API key: ~/keys/shop-api-key.txt
The token is SHOP_API_TOKEN
The token count is 128000 and max_tokens=4096.
tokens: 12345678, token_budget = 200000
password = get_password(user1)
password: str | None = None
def login(user, password=None, token=default_token2):
self.api_key = os.environ["OPENAI_API_KEY"]
PASSWORD=${DB_PASSWORD}
password: <your password>
PWD=/home/ann/project2
sorted(rows, key=itemgetter2)
cache key: 9f3c2ab7d1e04455
commit 9f3c2ab7d1e04455aa10c3de9b7788f1e2d3c4b5 and id 550e8400-e29b-41d4-a716-446655440000
from huggingface_hub import hf_hub_download_with_retries
task-management-and-scheduling-v2 uses sk-learn-style-estimator-wrappers
http://localhost:8080/users/ann@example.test
ssh://git@example.test:22/repo.git
exit code 1234 from the door service
Passwords are hashed with argon2id.
The password is stored in 1Password.
The password is required.
Password must be at least 12 characters.
Password changed on 2026-03-01.
Reset the password: ask the help desk first.
The password for the NAS is in the family vault.
The passphrase is kept on paper in the safe.
Pin weasyprint to 61.2; the LED is on pin 13.
All 412 tests pass in 3.2s
The key is consistency, 3 times a week.
The API key is in ~/.config/app2/key.txt
The front door is 2100 mm high.
See the password issue #16413 and TOKEN_USER_AGENT = "axios/1.7.9"
See Issue#412, Report%202026 and Python@3 for details.
Wifi is 802.11ax on channel 36.
Postal code 90417, ring at the door.
Token-Limit ist 8192.
Das Passwort steht im Tresor.
Пароль меняется каждые 90 дней.
密码每90天更换一次。
La clave del éxito es practicar 30 minutos.
PASS: binutils-all/strip-12
--- PASS: TestParseV2 (0.01s)
    pass  # This is best-effort
Preparing to unpack libsecret-1-0_0.20.5-3_amd64.deb
Fix the password prompt. Closes: Bug#130662
Log in to server01 and open port 8080.
The account was opened in 2019 and has 1200 followers.
The docs use AKIAIOSFODNN7EXAMPLE, and the hot key ctrl+shift+F12.
Folder id: 1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs
Keep the Redis key session:cart:v3 untouched.
The sort key is created_at#2026, do not rename it.
Always use the routing key orders.eu.created.v2 for these events.
Never delete the object key backups/2025/12/db-01.tar.gz.
The translation key is settings.page2.title.
Use the license key file from licences/acme-2026.lic.
The foreign key fk_orders_customer_2 must stay deferrable.
Use the Kubernetes secret tls-wildcard-2026 for the ingress.
Always use the spacing token space-inline-200.
The secret is called billing-webhook-v2 in Vault.
Always encrypt with the KMS key arn:aws:kms:eu-west-1:123456789012:alias/prod.
Use the project key OPS2-PLATFORM in Jira.
The registry key is HKLM/Software/Acme2/Setup.
Our public key is AAAAC3NzaC1lZDI1NTE5AAAAIHx7Qm2Lk9.
The DAI token is 0x6B175474E89094C44Da98b954EedeAC495271d0F.
Use the shard key customer_id_mod_16 everywhere.
CACHE_KEY=homepage-feed-v12
Use the API key named ci-deploy-2026 for the pipeline.
The pin for torch is 2.4.1+cu121.
Use the citation key smith2024attention in the paper.
The GPG key id is 0x4AEE18F83AFDEB23.
Always use the pad token pad_token_id_0.
The config key is server.http2.enabled.
""".strip().splitlines()


@pytest.mark.parametrize("marked", SECRETS)
def test_exactly_the_secret_is_masked(marked):
    before, rest = marked.split("{")
    secret, after = rest.split("}")
    assert mask_secrets(before + secret + after) == before + MASK + after
    assert find_secrets(before + MASK + after) == []


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_is_left_alone(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n"])
def test_a_private_key_is_masked_also_inside_json(newline):
    rows = ["-----BEGIN RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEA7x9k" * 3, "Zm9vYmFy+/" * 6, "QQ==", "-----END RSA"]
    assert mask_secrets(newline.join(rows)) == newline.join([rows[0], MASK, rows[-1]])


@pytest.mark.parametrize("filler", ["password ", "密码", "key=", "curl ", "sk-a ", "a1!"])
def test_what_there_is_no_time_to_check_is_masked(filler, monkeypatch):
    monkeypatch.setattr(scan, "MOST_STEPS", 1000)
    opening = "The door code is 4821.\n" + "Nothing here.\n" * 10_000
    masked = mask_secrets(f"{opening}{filler * 30_000}\nThe password is sunflower.")
    assert masked.startswith(f"The door code is {MASK}.\nNothing here.")
    assert masked.endswith(MASK)
    assert "sunflower" not in masked


@pytest.mark.parametrize(
    "marked", ["My seed phrase: {orbit canyon velvet}", "ghp_{a1B2c3D4e5F6g7H8i9J0}", "a {Winter2026!}"]
)
def test_a_secret_is_found_across_the_edge_of_a_block(marked):
    for shift in range(len(marked)):
        text = "\n" * (2**16 - shift) + marked.replace("{", "").replace("}", "")
        assert mask_secrets(text).lstrip() == marked.partition("{")[0] + MASK


@given(st.lists(st.sampled_from(SECRETS + HARMLESS) | st.text(max_size=8), max_size=8))
def test_masking_twice_changes_nothing_and_spans_follow(pieces):
    text = "\n".join(pieces).replace("{", "").replace("}", "")
    masked = mask_secrets(text)
    assert mask_secrets(masked) == masked
    spans = tuple((secret.start, secret.end) for secret in find_secrets(text))
    assert [masked[start:end] for start, end in masked_spans(text, spans)] == [MASK] * len(spans)
    assert stored_spans(text, masked_spans(text, spans)) == spans


@pytest.mark.parametrize(
    ("said", "passed_on"),
    [
        ("Call it with sk-proj-Zx81kQm2Lw9Rt4Vb7Ny3 from now on.", f"Call it with sk-{WITHHELD} from now on."),
        ("Always export DB_PASSWORD=hunter22.", f"Always export DB_PASSWORD={WITHHELD}."),
        ("Use redis://:s3cr3t@cache.test:6379", f"Use redis://:{WITHHELD}@cache.test:6379"),
        ("Use the SSH key id_ed25519_2026 for the NAS.", None),
        ("The wifi password is sunflower.", None),
    ],
)
def test_only_a_credential_is_withheld_from_words_that_are_passed_on(said, passed_on):
    assert Words(said).outgoing() == (passed_on or said)
    assert Words(said).outgoing(reveal=True) == said
    if passed_on:
        assert mask_secrets(passed_on) == withhold_credentials(passed_on) == passed_on


@pytest.mark.parametrize("sink", [Words, withhold_credentials])
def test_masked_text_cannot_be_passed_on(sink):
    with pytest.raises(TypeError, match="display only"):
        sink(mask_secrets("The wifi password is sunflower."))


def test_the_id_of_a_signing_key_is_public():
    assert not find_secrets("Sign releases with the PGP key 9C1D44E7A20B5F63 only.")
