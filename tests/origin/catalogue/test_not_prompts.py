import pytest

from sayonce.catalogue import Unreadable, read

DIALPLAN = "[default]\nexten => 1,1,Playback(hello)\nsame => n,Hangup()\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("extensions.conf", DIALPLAN, "as config"),
        ("extensions.conf.bak", DIALPLAN, "Asterisk dialplan"),
        ("pjsip.txt", "[trunk]\ntype=endpoint\ncontext=default\n", "INI"),
        ("site", "server {\n  listen 80;\n  root /var/www;\n}\n", "source code or config"),
        ("main.go", "package main\n", "as source code"),
        ("agent.txt", 'import os\n\ndef greet():\n    print("Hello.")\n', "source code"),
        ("Main.txt", 'class Main {\n  void run() {\n    say("Hello.");\n  }\n}\n', "source code"),
        ("notes.md", "# Prompts\n\nHello.\n", "as documents"),
        (".env", "TOKEN=abc\n", "config file"),
        ("Dockerfile", "FROM python\n", "config file"),
        ("pod.yaml", "apiVersion: v1\nkind: Pod\n", "config file"),
        ("app.properties", "db.host=localhost\ndb.port=80\ndb.ssl=true\nlog.dir=/var/log\n", "config"),
        ("application.properties", "app.name=Bank\n", "config file"),
        ("a.properties", "db.user=admin\ndb.password=hunter2\n", "line 2 holds a credential"),
        ("a.properties", "name=Bank\nurl=jdbc:mysql://h/db\n", "line 2 holds a credential"),
        ("a.yaml", "name: Bank\napiKey: sk-12ab\n", "line 2 holds a credential"),
        ("settings.json", '{"host": "localhost", "sdk": "1.2.3", "mode": "read_only"}', "config"),
    ],
)
def test_config_and_code_are_refused_with_the_cause(tmp_path, name, content, cause):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(Unreadable, match=cause):
        read(path, "voice")


@pytest.mark.parametrize("name", ["prompts", "prompts.txt", "menu.list"])
def test_prompts_that_resemble_code_are_read(tmp_path, name):
    texts = [
        "Import duty is extra;",
        "Select one from the list (or hold).",
        "return it to {place}",
        "true",
        "7",
    ]
    (path := tmp_path / name).write_text("\n".join(texts))
    assert [row.text for row in read(path, "voice").rows] == texts
