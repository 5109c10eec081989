import re
import subprocess

import pytest

from harness import sanitizers
from harness.checkout import ROOT, need_packages


def commands(lastop, *path):
    """The words and the help of each command that has no subcommands."""
    text = lastop(*path, "--help", check=True).stdout
    if "\nCommands:\n" not in text:
        yield path, text
    for name in re.findall(r"^  (\w+) ", text.partition("\nCommands:\n")[2], re.MULTILINE):
        yield from commands(lastop, *path, name)


def test_every_command_has_examples_and_is_in_the_manual(lastop):
    need_packages("mandoc")
    source = lastop("man", check=True).stdout
    lint = subprocess.run(["mandoc", "-Tlint", "-Werror"], input=source, text=True)
    assert lint.returncode == 0

    page = source.replace("\\-", "-")
    for path, text in commands(lastop):
        section = page.partition(f".SS \\&lastop {' '.join(path)}")[2].partition(".SS")[0]
        assert section, path
        assert all(flag in section for flag in re.findall(r"^  (?:-\w, )?(--\S+)", text, re.M))
        assert "Examples:" in text or path == ("version",), path


def test_every_flag_of_the_operator_is_in_the_docs(lastop):
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    flags = re.findall(r"^  (--\S+)", lastop("run", "--help").stdout, re.MULTILINE)
    assert len(flags) > 10
    assert [flag for flag in flags if flag not in docs] == []


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)# ]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pro", "provision"),
        ("osm pl", "plan"),
        ("bind db --se", "--secret-name"),
        ("nonsense --", ""),
    ],
)
def test_bash_completes(tmp_path, line, expected):
    script = f"""
        source <("$0" completion bash)
        COMP_WORDS=(lastop {line}) COMP_CWORD={len(line.split())}
        _lastop "$0"
        echo "${{COMPREPLY[*]}}"
    """
    command = [*sanitizers.launcher(), "bash", "-c", script, sanitizers.binary("address")]
    env = sanitizers.environment(tmp_path)
    assert subprocess.check_output(command, env=env, text=True).strip() == expected


@pytest.mark.parametrize(
    "words",
    ["nonsense", "provision web", "service a b", "service a -A", "bind", "marketplace -o xml"],
)
def test_wrong_usage_exits_with_2(lastop, words):
    done = lastop(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert "--help" in done.stderr
