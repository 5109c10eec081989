"""A sanitizer that is silent by accident would make every other test mean less."""

import subprocess

import pytest

RACE = """
static int shared;
static void *bump(void *arg) { shared++; return arg; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, bump, NULL);
    usleep(100000);
    bump(NULL);
    return pthread_join(thread, NULL);
}
"""
LEAK = 'int main(void) { for (int i = 0; i < 9; i++) strdup(getenv("HOME"))[0] = 1; }'
OVERRUN = "int main(int argc, char **argv) { return strdup(argv[0])[strlen(argv[0]) + argc]; }"
OVERFLOW = "int main(int argc, char **argv) { volatile int n = INT_MAX; n += argc; }"


@pytest.mark.parametrize(
    ("sanitize", "source", "report"),
    [
        pytest.param("address,undefined", LEAK, "detected memory leaks", id="leak"),
        pytest.param("address,undefined", OVERRUN, "heap-buffer-overflow", id="overrun"),
        pytest.param("address,undefined", OVERFLOW, "signed integer overflow", id="overflow"),
        pytest.param("thread", RACE, "data race", id="race"),
    ],
)
def test_a_report_fails_the_test(lastop, tmp_path, monkeypatch, sanitize, source, report):
    program = tmp_path / "faulty"
    headers = [f"-include{name}.h" for name in ("limits", "pthread", "stdlib", "string", "unistd")]
    compiler = ["gcc", f"-fsanitize={sanitize}", "-pthread", *headers, "-o", program, "-xc", "-"]
    subprocess.run(compiler, input=source, text=True, check=True)
    monkeypatch.setenv("LASTOP_BINARY", str(program))

    with pytest.raises(pytest.fail.Exception, match=report):
        lastop()
