import json
import random
import re
import string

import pytest

from support.secrets import rule_nothing_out
from tachograph.config.paths import home, key_path
from tachograph.evidence import redaction
from tachograph.evidence.keys import Key, Keyring
from tachograph.evidence.redaction import FINGERPRINT, Redactor
from tachograph.evidence.secrets import hints
from tachograph.evidence.secrets.catalogue import SHAPES
from tachograph.evidence.secrets.hints import Finder

# Made up here, so that nothing in the repository looks like a real key.
TAIL = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=40))


def redact(value, secret=b"k" * 32):
    return json.loads(Redactor(Key(secret)).encode(value))


@pytest.mark.parametrize(
    "prefix", ["sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "xoxb-", "AIza", "hf_", "gsk_"]
)
@pytest.mark.parametrize("setting", ["{}", "use {} now", "line\\n{}", "a%20{}&b", "KeyError('{}')"])
def test_a_known_shape_is_found_anywhere(prefix, setting):
    text = setting.format(prefix + TAIL)
    assert FINGERPRINT.sub("{}", redact({"note": text})["note"]) == setting
    assert TAIL not in json.dumps(redact({text: 1}))


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer {}",
        "-H 'authorization: Basic {}'",
        "x-api-key: {}",
        "https://api.example.com/v1?api_key={}&page=2",
        "https://maps.example.com/q?key={}",
        "postgres://admin:{}@db/main",
        "https://{}@git.example.com/repo",
        "export AWS_SECRET_ACCESS_KEY={}",
        'client = Client(api_key="{}")',
        "{{'password': '{}'}}",
        '{{"body": "{{\\"access_token\\": \\"{}\\"}}"}}',
        "deploy --token {} --yes",
        "curl -s -u bo:{} example.com",
        "Cookie: sid={}",
        "my password is {}.",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}",
    ],
)
def test_a_shapeless_secret_is_found_by_what_surrounds_it(text):
    redacted = redact(text.format(TAIL))
    assert TAIL not in redacted
    assert len(FINGERPRINT.findall(redacted)) == 1
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "value",
    [
        {"password": "hunter"},
        {"passwd": 4242},
        {"apiKey": "hunter"},
        {"headers": {"Authorization": "Bearer hunter"}},
        {"headers": [["X-Api-Key", "hunter"]]},
        [{"name": "DB_PASSWORD", "value": "hunter"}],
        {"key": "api_key", "value": {"stringValue": "hunter"}},
        {"argv": ["login", "--password", "hunter"]},
        {"api_keys": ["hunter"]},
        "DB_PASSWORD=hunter",
        "password: hunter",
    ],
)
def test_a_plain_word_is_found_by_its_name(value):
    redacted = json.dumps(redact(value))
    assert "hunter" not in redacted
    assert "4242" not in redacted
    assert FINGERPRINT.search(redacted)


@pytest.mark.parametrize(
    "value",
    [
        {"max_tokens": 100, "input_tokens": "12", "next_page_token": "abc123def456", "key": "colour", "passed": "12"},
        {"properties": {"password": {"type": "string", "description": "The new password"}}},
        {"api_key": "${API_KEY}", "token": ""},
        "token = lexer.next_token()",
        "def login(password: str, token: Token): call(password=password, api_key=settings.api_key)",
        "Error: invalid token: expired. The password is wrong.",
        "Reset your password: https://example.com/reset and send the password to bo123456@example.com",
        "git checkout task-1234567890abcdefghij risk-assessment-of-everything sk-learn-is-a-nice-library",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b at https://example.com:8080/a@b",
        "The bearer of bad news. 12 passed: 0 failed",
    ],
)
def test_ordinary_text_is_left_alone(value):
    assert redact(value) == value


def test_one_secret_has_one_fingerprint_and_it_depends_on_the_key():
    value = [{"token": TAIL}, f"Bearer {TAIL}", {"token": TAIL[::-1]}]
    first, second, other = FINGERPRINT.findall(json.dumps(redact(value)))
    assert first == second != other
    assert first not in json.dumps(redact(value, b"j" * 32))


def test_a_secret_met_once_is_found_later_without_its_name():
    redactor = Redactor(Key(b"k" * 32), {"SHOP_API_KEY": "env-4711-value", "EDITOR": "vim-9.1-nox"})
    redactor.encode({"password": 'tr0ub"4dor&3'})
    later = json.loads(redactor.encode('tried tr0ub"4dor&3 and env-4711-value in vim-9.1-nox'))
    assert FINGERPRINT.sub("X", later) == "tried X and X in vim-9.1-nox"


@pytest.mark.parametrize("ending", [b"", b"\xff" * 400], ids=["truncated", "overwritten"])
def test_a_damaged_cache_of_the_hints_lets_nothing_through_and_is_made_again(ending):
    Keyring.load(key_path(), create=True)
    Finder([SHAPES[0]])
    cache = home() / "cache/hints"
    cache.write_bytes(damaged := cache.read_bytes()[:-400] + ending)
    for _ in range(2):
        assert [number for number, _, _ in Finder([SHAPES[0]]).find(b"-----BEGIN PRIVATE KEY-----")] == [0]
    assert cache.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_leaves_no_draft_behind():
    (home() / "cache/hints").mkdir(parents=True)
    assert list(Finder([SHAPES[0]]).find(b"-----BEGIN PRIVATE KEY-----"))
    assert [path.name for path in (home() / "cache").iterdir()] == ["hints"]


def test_a_signal_handler_or_a_finaliser_can_redact_in_the_middle_of_a_scan(monkeypatch):
    note, inner = hints._note, []

    def interrupted(*match):
        monkeypatch.setattr(hints, "_note", note)
        inner.append(redact(f"ghp_{TAIL}"))
        note(*match)

    monkeypatch.setattr(hints, "_note", interrupted)
    assert [redact(f"ghp_{TAIL}")] == inner and FINGERPRINT.fullmatch(inner[0])


def test_a_default_password_can_begin_with_any_letter():
    assert "marzipan" not in redact("image: postgres\n" * 40 + "${DB_PASSWORD:émarzipan}")


def test_the_hints_let_through_nothing_that_the_patterns_would_catch(monkeypatch):
    names = ["password", "passwd", "passphrase", "secret", "token", "credentials", "authorization", "cookie", "pass"]
    names += ["auth", "db_pass", "db_pwd", "api_key", "API-KEY", "privateKey", "master key", "access_token", "Secrets"]
    signs = [quote + sign for quote in ("", '"', '\\"', "'", "']", "]") for sign in ("=", " = ", ": ", " :=", "=>")]
    secret = "Zq8xT2mLp9vK4wRb"
    values = [f"{name}{sign}{secret}" for name in names for sign in [*signs, " is "]]
    values += [f"run --{name} {secret}" for name in names]
    values += [one for name in names for one in ({name: secret}, [name, secret], {"name": name, "value": secret})]
    weak = [
        "OPENAI_KEY",
        "SECRET_KEY_BASE",
        "TOKEN_B_2",
        "GITHUB_PAT",
        "DBPW",
        "jwt",
        "api_key_2",
        "secretId",
        "appKey",
    ]
    values += [one for name in weak for one in ({name: secret}, {"value": secret, "name": name}, f"{name}={secret}")]
    values += [{"count": 2**70, "password": secret}]
    key = Key(b"k" * 32)
    hinted = [Redactor(key).encode(value) for value in values]
    rule_nothing_out(monkeypatch)
    assert hinted == [Redactor(key).encode(value) for value in values]
    assert sum(secret not in text for text in hinted) > len(values) / 2


@pytest.mark.parametrize(
    "text",
    [
        *(prefix + "{}" for prefix in ("dop_v1_", "dckr_pat_", "sbp_", "GOCSPX-", "hvs.", "ntn_", "nvapi-", "sk_")),
        *(name + "={}" for name in ("OPENAI_KEY", "SECRET_KEY_BASE", "GITHUB_PAT", "DB_PASSWORD_2", "_auth", "x;Pwd")),
        "https://api.telegram.org/bot123456789:AA{}/getMe",
        "<password>{}</password>",
        '<add key="ApiKey" value="{}"/>',
        "machine example.com login bo password {}",
        "aws configure set aws_secret_access_key {}",
        'password    = "{}"',
        'api_key: str = "{}"',
        'os.getenv("API_KEY", "{}")',
        'get(url, auth=("bo", "{}"))',
        "- name: DB_PASSWORD\n  value: {}",
        "client-key-data: {}",
        "sshpass -p {} ssh host",
        "docker login -u bo -p {} example.com",
        "CREATE USER bo IDENTIFIED BY '{}';",
        "my api key is {}",
        "**Token:** `{}`",
        "\x1b[32mAPI_KEY\x1b[0m={}",
        "DB_PASSWORD=a&b;{}",
        'password="a\\"b{}"',
        "postgres://bo:a/b{}@db/main",
    ],
)
def test_a_secret_is_found_in_code_files_commands_and_prose(text):
    redacted = redact(text.format(TAIL))
    assert TAIL not in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "value",
    [
        {"token": "USDC", "amount": 5, "authorization": "approved", "has_password": "yes"},
        {"required": ["password", "username"], "secrets": ["DB_URL", "API_KEY"]},
        {"cookie": "^0.7.1", "credentials": "same-origin", "forgot_password": "Forgot your password?"},
        {"idempotency_key": TAIL, "token_id": TAIL, "PUBLIC_KEY": TAIL, "SORT_KEY": "created_at"},
        f"CACHE_KEY={TAIL} KEY_ID={TAIL} next_page_token is {TAIL}",
        "cat: /etc/passwd: Permission denied",
        "tests/test_auth.py::test_password::test_reset PASSED, test_token: FAILED",
        "if password==other_value:",
        "def sign(private_key: rsa.RSAPrivateKey, signing_key: Ed25519PrivateKey): # sk-ecdsa-sha2-nistp256",
        "GOOGLE_APPLICATION_CREDENTIALS=/home/bo/key.json MAX_TOKEN=4096",
        'Authorization: Bearer YOUR_API_KEY, or api_key="your-api-key-here"',
        "http://localhost:3000?email=bo@example.com",
        "-----BEGIN PRIVATE KEY----- is the line that the file starts with",
        "The token ServiceAccountTokenProvider expired; send token 0x6B175474E89094C44Da98b954EedeAC495271d0F",
    ],
)
def test_what_only_sounds_like_a_secret_is_left_alone(value):
    assert redact(value) == value


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ("gh secret set DEPLOY --body '{}'", "swordfish"),
        ("openssl enc -pass pass:{} -in a", "swordfish"),
        ("send with {} today", "key-" + "3f" * 16),
        ("send with {} today", "3f" * 16 + "-us12"),
        ("password={}", "%sw0rdfish"),
    ],
)
def test_secrets_in_commands_and_in_hex(setting, secret):
    assert FINGERPRINT.sub("{}", redact(setting.format(secret))) == setting


@pytest.mark.parametrize(
    "value",
    [
        "user = User(email=email, password=hashed)",
        "update(password=new_hash); connect(password=dbPassword)",
        "chosen = form['new']\nUser.create(name=name, password=chosen)",
        "def register(name: str, chosen: str):\n    save(password=chosen, name=name)",
        'log(f"password={password!r} db_password={hashed}")',
        {"boarding_pass": "BP-88213", "first_pass": "draft written", "tests_pass": "no"},
        "boarding_pass=QX7Y21 'season_pass': 'gold'",
    ],
)
def test_a_variable_or_a_ticket_is_no_password(value):
    assert redact(value) == value


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ("User(name=bob, password={})", "swordfish"),
        ("host=db password={} dbname=shop", "hashbrown"),
        ("DB_PASSWORD={}", "mysecretpassword"),
        ("Server=db;Password={}}};", "{swordfish"),
        ("JWT_SECRET={}", "supersecret"),
        ('{{"smtp_pass": "{}"}}', "swordfish"),
        ("ONBOARDING_PASS={}", "swordfish"),
    ],
)
def test_a_password_that_looks_like_one_of_those_is_still_found(setting, secret):
    assert redact(setting.format(secret)) == setting.format(redaction.fingerprint(Key(b"k" * 32), secret))


@pytest.mark.parametrize(
    "value",
    [
        *(
            f"{before}sk-{TAIL}"
            for before in ("\x1b[1;32m", "\x1b[1G", "\\u001b[32m", "密钥是", "\\xff\\xfe", "\\u662f")
        ),
        ["-----BEGIN RSA PRIVATE KEY-----", TAIL, TAIL[::-1], "-----END RSA PRIVATE KEY-----"],
        ["key = '''-----BEGIN PRIVATE KEY-----\n", f"{TAIL}\n", "-----END PRIVATE KEY-----'''\n", "kept"],
        ["curl", "-u", f"kept:{TAIL}", "example.com"],
        ["docker", "login", "-u", "kept", "-p", TAIL],
        ["mysql", "-u", "kept", f"-p{TAIL}"],
        f"run(['mysql', '-p{TAIL}', 'kept'])",
        json.dumps({"command": ["curl", "-u", f"kept:{TAIL}"]}),
        f"echo 'kept:{TAIL}' | sudo chpasswd",
        f"chpasswd <<EOF\nkept:{TAIL}\nEOF",
        f"     1\tUser name,Password,Note\n     2\tkept,{TAIL},kept",
        f"echo {TAIL} | passwd --stdin kept",
        f"user, password, note\nkept, {TAIL}, kept",
        f" user | password \n------+----------\n kept | {TAIL}  \n(1 row)",
        f"| User | Password |\n|---|---|\n| kept | {TAIL} |",
        [["user", "password"], ["kept", TAIL]],
        {"columns": ["password", "user"], "rows": [[TAIL, "kept"]]},
        ["user,password,note", f"kept,{TAIL},kept"],
        f'variable "db_password" {{\n  type    = string\n  default = "{TAIL}"\n}}',
        f'$ cat users.csv\nuser,password,note\r\nkept,{TAIL},\r\n"kept, too","a,{TAIL}",x\r\nkept',
    ],
)
def test_a_secret_is_found_after_a_code_across_a_list_and_in_a_column(value):
    before, after = json.dumps(value), json.dumps(redact(value))
    assert TAIL not in after and TAIL[::-1] not in after
    assert after.count("kept") == before.count("kept")
    assert redact(redact(value)) == redact(value)


def test_a_list_of_commands_is_not_one_command():
    commands = ["mysql -e 'select 1'", "find . -print"]
    assert redact(commands) == commands


def test_a_wordy_password_is_found_in_aligned_settings():
    assert "swordfish" not in redact('password       = "swordfish"\ninstance_class = "small"')


def test_a_table_of_results_or_of_words_has_no_secret_column():
    text = "test,pass\nlogin,partly\n\ntoken,count,tag\npassword,12,noun\n"
    assert redact(text) == text


@pytest.mark.parametrize("datum", ["zoë@exämple.org", "+44 20 7946 0958", "4111 1111 1111 1111", "078-05-1120"])
def test_personal_data_is_found_in_a_long_text(datum):
    redacted = Redactor(Key(b"k" * 32), personal=True).encode(f"{'Dear all. ' * 100}Use {datum} now")
    assert re.search(r"all\. Use \[personal:\w+\] now", redacted)
