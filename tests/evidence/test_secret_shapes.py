"""No part of a secret is kept, whatever its shape, and nothing else is lost."""

import random
import string
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.commands import bytes_under
from support.pipelines import append, record
from support.secret_shapes import CHOSEN, HEX, PHRASE, SHAPES, SIGNS, WORD, b64, made_of
from support.secrets import rule_nothing_out
from tachograph.config.paths import home
from tachograph.evidence.keys import Key
from tachograph.evidence.redaction import Redactor
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import ModelRequest, ToolCall, ToolResult
from tachograph.store import reading
from tachograph.store.opening import scratch_store
from tachograph.store.writer import Writer

_random = random.Random(7)


def kept_of(*payloads, writers=1):
    store = scratch_store()
    each = [Writer(store, "s") for _ in range(writers)]
    for number, payload in enumerate(payloads):
        each[number % writers].append([Draft(payload, Origin("test"), call_id="call 1")])
    return repr([event.payload for event in reading.load(store, "s").events])


def ran(command, output):
    return ToolCall("Bash", {"command": command}), ToolResult(output, detail={"stdout": output})


@pytest.mark.parametrize(("command", "output", "secret"), SHAPES)
def test_no_part_of_the_secret_is_kept_and_the_rest_is(command, output, secret):
    kept = kept_of(*ran(command.replace("{}", secret), output.replace("{}", secret)))
    assert not any(secret[start : start + 6] in kept for start in range(len(secret) - 5))
    assert kept.count("kept") == command.count("kept") + 2 * output.count("kept")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("go test -v", "--- PASS: TestCheckoutV2Flow (0.00s)\nauth.TestRefreshToken(0x2b93382bb8c8)"),
        ("go test -run 'TestPrefersToken|TestUsesStoredToken|TestSync'", "ok"),
        ("cat -n a.go", '     1\tpackage auth\n     2\t\n     3\timport (\n     4\t\t"fmt"\n'),
        ("cat a.rs", "github_token: std::sync::Mutex::new(None),\ncredentials: vec![Grant {\n"),
        ("cat a.ts", "pollToken: (deviceCode: string) => post(),\n  password: formValue,\n"),
        ("cat a.py", "    password: The password of the user\n    password = given or ask()\n"),
        ("cat a_test.go", 'auth := TokenAuth{Token: "my-token"}; send("password=" + password + "\\n")'),
        ("cat README.md", "export GH_TOKEN=ghp_xxxxxxxxxxxx\n| Secret | Use |\n|---|---|\n| `APPLE_ID` | mail |"),
        ("cat en.json", '{"password": "Must be at least 8 characters"}'),
        ("PGPASSWORD=$X dropdb shop", "done"),
        ("cat /run/secrets/db", "cat: /run/secrets/db: No such file or directory"),
        ("echo ${DB_PASSWORD:+present}", "present"),
        ("echo $DB_PASSWORD | wc -c", "1234"),
        ("echo $PWD", "shop2024"),
        ("git rev-parse HEAD; ls; echo $API_TOKEN", HEX[:40] + "\nREADME2.md\nMakefile\n"),
        ("kubectl get cm a -o yaml", "data:\n  mode: fast\nkind: ConfigMap\n---\nkind: Secret\ndata: {}"),
        ("docker run -d -e DB_PASSWORD=$X db", HEX),
        ("cat a.md", "| Need | OAuth | API Key |\n|---|---|---|\n| Rate | 2x baseline | 1x baseline |"),
        ("cat a.tsx", "<Text>Token: {token.slice(0, 8)}</Text>"),
        ("echo $SORT_KEY", "created_at"),
        ("grep -rl api_key .", "src/Config2/Settings"),
        ("cat a.py", "    password: database password for the user"),
        ("cat src/token.rs", "struct"),
        ("cat a.go", "type Login struct {\n\tuser string\n\tpassword string\n\tsecret []byte\n}"),
        ("git log --format=%s", "password reset\nsecret rotation"),
        ("cat a.md", "Backup codes are shown once, after setup."),
        ("cat .env", "ORDER_PK=01HZX3K9Q7M2V8T4R6N5B1C0DE"),
        ("cat a.js", "createCipheriv('aes-256-GCM', key, iv); encrypt('Hello World 1'); decrypt(read('Data1.enc'))"),
        ("git commit -m create token", "Committed: Ab3dE9fG2hJ7"),
        ("cat userlist.txt", "cat: userlist.txt: No such file or directory"),
    ],
)
def test_evidence_is_not_destroyed(command, output):
    assert "[secret:" not in kept_of(*ran(command, output))


def test_a_secret_that_is_written_to_a_file_named_for_it():
    assert WORD not in kept_of(ToolCall("Write", {"file_path": "secrets/db_password.txt", "content": f"{WORD}\n"}))
    assert WORD in kept_of(ToolCall("Write", {"file_path": "src/password.py", "content": f"{WORD}\n"}))


def test_a_command_after_a_password_is_kept():
    assert "wipe all" in kept_of(*ran(f"DB_PASSWORD={WORD} wipe all", ""))


def test_a_result_is_redacted_by_another_writer_and_in_the_request_that_repeats_it():
    messages = [{"role": "tool", "tool_call_id": "call 1", "content": WORD}]
    assert WORD not in kept_of(*ran("echo $DB_PASSWORD", WORD), ModelRequest(messages=messages), writers=2)


@pytest.mark.parametrize(("tool", "arguments"), [("Read", {"file_path": "/run/secrets/db"}), ("get_secret", {"id": 1})])
def test_a_tool_that_reads_a_secret(tool, arguments):
    assert WORD not in kept_of(ToolCall(tool, arguments), ToolResult(f"     1→{WORD}\n"))


def test_a_secret_is_followed_into_and_out_of_base64():
    redactor = Redactor(Key(b"k" * 32))
    redactor.encode([{"kind": "Secret", "data": {"x": b64(CHOSEN)}}, {"password": SIGNS}])
    later = redactor.encode(f"{CHOSEN} {b64(SIGNS)}")
    assert later.count("[secret:") == 2


@pytest.mark.parametrize("doubtful", ["postgres", "defaultAdminAccountSetting", "DEFAULT_admin_account_setting"])
def test_a_doubtful_match_does_not_spread(doubtful):
    redactor = Redactor(Key(b"k" * 32))
    assert doubtful not in redactor.encode({"password": doubtful})
    assert doubtful in redactor.encode(f"see {doubtful}")
    assert not redactor.learnt


def test_ruling_text_out_changes_no_result(monkeypatch):
    texts = [f"é {command}\n{output}".replace("{}", secret) for command, output, secret in SHAPES]
    fillers = ["", "nothing here\n" * 50, "é" * 700 + "\n", "next_token = token\n" * 5]
    mixed = ["\n".join(text + "\n" + _random.choice(fillers) for text in _random.sample(texts, 3)) for _ in range(150)]

    def redacted():
        return [Redactor(Key(b"k" * 32)).encode(text) for text in texts + mixed]

    quickly = redacted()
    rule_nothing_out(monkeypatch)
    assert quickly == redacted()


def test_threads_redact_side_by_side():
    texts = [f"token: a\n{'line ' * 5000}\npassword={CHOSEN}{number}" for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert not any(CHOSEN in text for text in pool.map(lambda text: Redactor(Key(b"k" * 32)).encode(text), texts))


def test_no_number_of_other_secrets_makes_one_be_forgotten():
    redactor = Redactor(Key(b"k" * 32))
    redactor.encode({"password": CHOSEN})
    redactor.encode([{"token": made_of(string.ascii_letters + string.digits, 20)} for _ in range(1000)])
    assert CHOSEN not in redactor.encode(f"try {CHOSEN}")


def test_no_byte_of_an_imported_log_s_secrets_is_kept_even_if_they_are_named_late(cli):
    steps = [("./setup", f"Your new login is\n{PHRASE}"), ("cat .env", f"DB_PASSWORD={PHRASE}"), ("echo $PIN_PW", WORD)]
    for number, (command, output) in enumerate(steps):
        use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
        for line in (record(2 * number, "assistant", [use]), record(2 * number + 1, "user", [result])):
            append("log.jsonl", [line])
            assert cli("ingest", "log.jsonl").status == 0
        cli("search", "login")
    kept = bytes_under(home())
    assert b"Your new login" in kept
    assert not [word for word in (WORD, *PHRASE.split()) if word.encode() in kept]
    assert cli("verify").status == 0
