import re

import pytest

from devtools.programs import ROOT
from sayonce.config import settings
from sayonce.config.loading import ConfigError, load


def loaded(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "sayonce.toml"
    path.write_text(text, encoding=encoding)
    return load(path)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[stor]", "stor: unknown section (did you mean store?)"),
        ("[store]\nmemory = 1", "store.memory: unknown key (did you mean memory_mb?)"),
        ('[store]\nmax_gb = "10"', "store.max_gb"),
        ("[store]\nmax_gb = nan", "store.max_gb"),
        ("store = 1", "store: must be a section"),
        ('[server]\nlisten = "8787"', "server.listen"),
        ('[server]\nauth = "open"', "server.auth"),
        ('[defaults]\nreuse = "word"', "defaults.reuse"),
        ('[defaults]\nengine = "eleven"', "defaults.engine: there is no [engines.eleven]"),
        ("[engines.a]", "engines.a.kind"),
        ('[engines.a]\nkind = "elevenlabs"\nconcurency = 2', "engines.a.concurency: unknown key"),
        ('[engines.a]\nkind = "elevenlabs"\nsample_rate = 1', "engines.a.sample_rate"),
        ('[engines.espeak]\nkind = "elevenlabs"', "engines.espeak.kind"),
        ("[voices.asha]", "voices.asha.voice"),
        ('[voices.asha]\nvoise = "x"', "voices.asha.voise: unknown key (did you mean voice?)"),
        ('[voices.asha]\nvoice = "x"\nlanguage = "not a tag"', "voices.asha.language"),
        ('[voices.asha]\nvoice = "x"\nsettings = { speed = 99 }', "voices.asha.settings.speed"),
        ('[voices.asha]\nvoice = "x"\noptions = { when = 2026-01-01 }', "voices.asha.options"),
        (
            '[engines.a]\nkind = "espeak"\n[engines.b]\nkind = "espeak"\n[voices.v]\nvoice = "mr"',
            "voices.v.engine",
        ),
        ("[store\n", "line 1"),
        ('[store]\nurl = "~no-such-user/audio"', "store.url"),
        ('[server]\ntls_cert = "a\\u0000"', "server.tls_cert"),
        ('[engines.a]\nkind = "piper"\nvoices_dir = "~no-such-user"', "engines.a.voices_dir"),
        ("[store]\nmax_gb = 1e308", "store.max_gb"),
        ("[keep]\nrepeated_edge_minutes = 1e308", "keep.repeated_edge_minutes"),
        ('[voices.asha]\nvoice = "x"\noptions = { seeds = [nan] }', "voices.asha.options"),
        pytest.param("a = " + "9" * 5000, "digits", id="a long number"),
        pytest.param("a = " + "[" * 2000 + "]" * 2000, "nested", id="deep nesting"),
    ],
)
def test_a_bad_config_names_the_key(tmp_path, text, named):
    with pytest.raises(ConfigError, match=re.escape(named)):
        loaded(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_a_config_opens_as_editors_save_it(tmp_path, encoding):
    config = loaded(tmp_path, '[voices."आशा"]\r\nvoice = "mr"\r\n', encoding)
    assert config.voices.profiles["आशा"].engine == "espeak"


def test_a_config_in_a_legacy_code_page_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="save this file as UTF-8"):
        loaded(tmp_path, "# Café\n", "cp1252")


def test_the_store_is_relative_to_the_config_file(tmp_path):
    assert loaded(tmp_path, '[store]\nurl = "cache"').store.url == str(tmp_path / "cache")


def test_a_profile_says_only_what_differs_from_the_defaults(tmp_path):
    text = '[defaults]\nreuse = "whole"\nsettings = { a = 1, b = 1 }\n'
    text += '[voices.v]\nvoice = "mr"\nsettings = { b = 2 }'
    profiles = loaded(tmp_path, text).voices.profiles
    assert (profiles["v"].params.settings, profiles["v"].rules.reuse) == ({"a": 1, "b": 2}, "whole")
    assert (profiles["marathi"].params.settings, profiles["marathi"].rules.reuse) == ({}, "whole")


def test_a_provider_key_alone_opens_the_providers_voices(tmp_path, monkeypatch):
    assert loaded(tmp_path, "").voices.open_engines == ()
    monkeypatch.setenv("ELEVENLABS_API_KEY", "key")
    assert loaded(tmp_path, "").voices.open_engines == ("elevenlabs",)


def test_the_docs_describe_every_setting_as_it_is_declared():
    page = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    sections = [
        each
        for each in vars(settings).values()
        if isinstance(each, type) and issubclass(each, settings.Section)
    ]
    for section in sections:
        for name, field in section.model_fields.items():
            assert re.search(
                rf"^\| `{name}` \|.*\| {re.escape(field.description)} \|$", page, re.MULTILINE
            ), name
