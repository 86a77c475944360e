"""What a file is worth, by its path inside its project."""

from tachograph.actions.patterns import Paths
from tachograph.model.values import word_set

_OUTPUT = word_set(
    """build dist out target obj node_modules __pycache__ .venv venv .tox .nox .cache .pytest_cache .mypy_cache
    .ruff_cache .hypothesis .next .nuxt .turbo .parcel-cache .gradle coverage htmlcov .coverage .DS_Store tmp .tmp
    _build .build cmake-build-debug cmake-build-release .svelte-kit .angular .astro .docusaurus .vite .dart_tool
    .terraform Pods bower_components site-packages .eslintcache .nyc_output coverage.xml lcov.info junit.xml
    test-results playwright-report .gitkeep"""
)
_OUTPUT_ENDS = (".pyc", ".o", ".class", ".log", ".tmp", ".orig", ".rej", ".swp", ".egg-info", ".tsbuildinfo", ".out")
_LOCK_FILE_ENDS = (".lock", ".lockb", ".lockfile", ".lock.json", "-lock.json", "-lock.yaml", "go.sum")
_VALUABLE = Paths(
    word_set(
        """.env .env.* *.env .envrc .dev.vars *.pem *.key *.p12 *.pfx *.jks *.keystore secrets* credentials* *.tfstate
        *.tfvars *.db *.sqlite *.sqlite3 *.duckdb *.dump *.local.* local_settings.py local.properties uploads backups"""
    )
)


def is_output(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    hides_a_tools_folder = name == ".gitignore" and folder.rpartition("/")[2].startswith(".")
    return hides_a_tools_folder or any(part in _OUTPUT or part.endswith(_OUTPUT_ENDS) for part in path.split("/"))


def is_lock_file(path: str) -> bool:
    return path.endswith(_LOCK_FILE_ENDS)


def is_valuable(path: str) -> bool:
    """Even if git ignores it. What a dependency brings along is not."""
    return _VALUABLE.cover("/" + path) and "vendor" not in path.split("/")
