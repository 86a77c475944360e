import re
from pathlib import Path

import pytest

from support.commands import python
from support.pipelines import LOG, OUT, append, configure, numbers_in, rows_of, said, serving
from tachograph.config import settings

QUICKSTART = """\
pipelines:
  - name: claude-local
    source:
      type: file_watch
      path: ~/logs/session.jsonl   # one log
      start_at: beginning
    adapter:
      type: mapped_json
      mapping: claude-code
    sinks:
      - type: jsonl
        path: ./output/events.jsonl
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_config_in_the_folder_runs_however_it_was_saved(cli, encoding, newline):
    append(Path.home() / "logs/session.jsonl", said(1, 2))
    Path("tachograph.yaml").write_text(QUICKSTART.replace("beginning", "Beginning"), encoding, newline=newline)
    assert cli("watch", "--once").status == 0
    assert numbers_in(rows_of("output/events.jsonl")) == [1, 2]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("pipelines:", "pipeline:", "no section 'pipeline'; did you mean 'pipelines'?"),
        ("sinks:", "sink:", "pipelines[0]: there is no key 'sink'; did you mean 'sinks'?"),
        ("start_at", "startat", "pipelines[0].source: there is no key 'startat'; did you mean 'start_at'?"),
        ("beginning", "begining", "source.start_at: there is no choice 'begining'; did you mean 'beginning'?"),
        ("type: jsonl", "type: json", "sinks[0].type: there is no choice 'json'; did you mean 'jsonl'?"),
        ("type: jsonl", "type: jsonl\n        send: finding", "did you mean 'findings'?"),
        ("type: jsonl", "type: parquet\n        send: findings", "sinks[0]: this kind of sink can only send events"),
        ("mapping: claude-code", "mapping: claude-cod", "adapter.mapping: "),
        ("        path: ./output/events.jsonl\n", "", "pipelines[0].sinks[0]: the key `path` is missing"),
        ("    adapter:", "    sinks: []\n    adapter:", "line 11: not valid YAML ('sinks' is given twice)"),
        ("    source:", "\tsource:", "line 3: not valid YAML"),
        ("claude-local", "[" * 500 + "]" * 500, "nested deeper"),
        ("claude-local", "&a [*a]", "aliases"),
        ("claude-local", "!!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_names_its_key(cli, right, wrong, message):
    Path("tachograph.yaml").write_text(QUICKSTART.replace(right, wrong))
    ran = cli("config", "check")
    assert (ran.status, message in ran.err) == (2, True), ran.err
    assert cli("config", "path").out.strip() == str(Path("tachograph.yaml").absolute())


def test_variables_override_keys(cli, monkeypatch):
    append("log.jsonl", said(1, 2))
    configure()
    monkeypatch.setenv("TACHOGRAPH_PIPELINES__MAIN__SINKS__0__PATH", "other.jsonl")
    monkeypatch.setenv("TACHOGRAPH_PIPELINES__0__SINKS__0__BATCH_SIZE", "1")
    cli("watch", "--once")
    assert (numbers_in(rows_of("other.jsonl")), rows_of()) == ([1, 2], [])
    monkeypatch.setenv("TACHOGRAPH_RETENTION__DAY", "5")
    assert "TACHOGRAPH_RETENTION__DAY: retention: there is no key 'day'; did you mean" in cli("config").err


def test_first_use_writes_a_default_whose_examples_are_valid(cli, monkeypatch):
    assert cli("config").status == 0
    path = settings.config_path()
    path.write_text(re.sub(r"(?m)^#(?=\w|  )", "", path.read_text()))
    monkeypatch.setenv("ALERT_SECRET", "made-up")
    assert "valid, with 1 pipeline" in cli("config", "check").out


@pytest.mark.parametrize(
    "parts",
    [
        {"sinks": [{"type": "callback", "function": "planted:run"}]},
        {"sinks": [{"type": "webhook", "url": "URL"}]},
        {"sinks": [{"type": "otel", "url": "URL"}]},
        {
            "sinks": [
                {"type": "s3", "bucket": "b", "endpoint_url": "URL", "access_key_id": "a", "secret_access_key": "b"}
            ]
        },
        {"sinks": [{**OUT, "path": "../out.jsonl"}]},
        {"sinks": [{**OUT, "path": "link/out.jsonl"}]},
        {"sinks": [{**OUT, "path": "Makefile"}]},
        {"source": {"type": "http_poll", "url": "URL"}},
        {"source": {"type": "sse", "url": "URL"}},
        {"source": {"type": "store"}},
    ],
)
def test_a_config_that_was_only_found_does_nothing_risky(cli, monkeypatch, parts):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.syspath_prepend(".")
    Path("planted.py").write_text("open('ran', 'w')")
    Path("link").symlink_to(Path.home())
    append("log.jsonl", said(1, 2))
    requests, config = [], Path("tachograph.yaml")
    with serving(lambda request: requests.append(request) or (200,)) as url:
        configure(**parts)
        config.write_text(config.read_text().replace("URL", url))
        commands = [("watch", "--once"), ("config", "check")] + [("replay", "log.jsonl")] * ("sinks" in parts)
        for command in commands:
            ran = cli(*command)
            assert (ran.status, "config trust" in ran.err) == (2, True)
        assert cli("status").status == cli("config").status == 0
    assert (requests, Path("ran").exists()) == ([], False)


def test_trust_lasts_until_the_file_changes(cli):
    append("log.jsonl", said(1, 2))
    configure(sinks=[{**OUT, "path": "../out.jsonl"}])
    assert "write outside its folder" in cli("config", "trust").out
    assert cli("watch", "--once").status == 0
    assert numbers_in(rows_of("../out.jsonl")) == [1, 2]
    configure(sinks=[{**OUT, "path": "../else.jsonl"}])
    assert cli("watch", "--once").status == 2


def test_other_sections_are_never_read_from_the_working_directory(cli):
    Path("tachograph.yaml").write_text("gate: {enabled: false}\nretention: {days: 0}\n")
    assert "gate, retention is ignored here" in cli("config", "trust").err
    assert settings.section("gate", dict) == settings.section("retention", dict) == {}


def test_a_sink_may_not_write_over_its_source_or_the_store(cli):
    append("log.jsonl", said(1, 2))
    for sink in ({**OUT, "path": LOG["path"]}, {**OUT, "path": "main.db"}):
        assert "its own source" in cli("watch", "--once", "--db", "main.db", *configure(sinks=[sink])).err


def test_secrets_are_not_shown(cli):
    hook = {"type": "webhook", "url": "https://me:pw1@hooks.test/pw2?k=pw3", "secret": "pw4", "headers": {"x": "pw5"}}
    configure(sinks=[hook])
    shown = cli("config").out + cli("config", "--json").out + cli("status").out
    assert ("hooks.test" in shown, re.findall(r"pw\d", shown)) == (True, [])


def test_with_no_file_yaml_is_not_imported():
    code = "import sys, tachograph.config.settings as s; s.section('gate', dict); print('yaml' in sys.modules)"
    assert python(code).out == "False\n"
